import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score

from models.protocol import Model
from models.regimes.hmm import Hmm
from models.scores import timing_scores
from tests.tasks.evaluate.rows import add_forecasts, add_prices, add_regimes, evaluate, metrics
from warehouse.tables import append

SLOW = np.arange(700) // 100 % 2
FAST = np.arange(700) // 5 % 2


@pytest.fixture
def bars(con):
    bars = add_prices(con)
    return bars.assign(future=bars.log_return.rolling(21).std().shift(-21))


def verdicts(con, model):
    query = "SELECT metric, verdict FROM leaderboard WHERE model = ? AND metric <> 'sharpe'"
    return dict(con.execute(query, [model]).fetchall())


def test_regime_scores_stand_beside_the_plain_hmm(con, bars):
    for model, ranks in (("hmm", SLOW), ("plain_hmm", FAST)):
        add_regimes(con, bars, model, ranks)
        hindsight = bars[["symbol"]].assign(model=model, regime="", rank=np.roll(ranks, -1))
        append(con, "store.hindsight", hindsight.assign(dates=[[day] for day in bars["date"].dt.date])[100:])
    evaluate(con)
    found = metrics(con, "hmm", horizon=0)
    for column, ranks, switches in (("value", SLOW, 6), ("baseline_value", FAST, 139)):
        calm, volatile = bars.future.groupby(ranks).mean()
        expected = {
            "switches_per_year": switches / 699 * 252,
            "spell_days": 700 / (switches + 1),
            "volatile_share": ranks.mean(),
            "volatility_after_calm": calm,
            "volatility_after_volatile": volatile,
            "volatility_ratio": volatile / calm,
            "hindsight_agreement": (ranks == np.roll(ranks, -1))[100:].mean(),
        }
        assert dict(found[column][list(expected)]) == pytest.approx(expected)
    assert found.n[["spell_days", "volatility_ratio", "hindsight_agreement"]].tolist() == [700, 679, 600]


def test_the_leaderboard_weighs_both_steadiness_and_separation(con, bars):
    add_regimes(con, bars, "plain_hmm", FAST)
    add_regimes(con, bars, "oracle", (bars.future > bars.future.median()).astype(int))
    add_regimes(con, bars, "flicker", np.arange(700) % 2)
    evaluate(con)
    assert verdicts(con, "oracle") == {"switches_per_year": "better", "volatility_ratio": "better"}
    assert verdicts(con, "flicker") == {
        "switches_per_year": "worse",
        "volatility_ratio": "not distinguishable",
    }


def test_a_model_that_never_switches_or_tells_nothing_is_not_better(con, bars):
    add_regimes(con, bars, "plain_hmm", FAST)
    add_regimes(con, bars, "still", 0 * FAST)
    add_regimes(con, bars, "backwards", (bars.future < bars.future.median()).astype(int))
    evaluate(con)
    assert verdicts(con, "still") == {"switches_per_year": "not distinguishable"}
    assert verdicts(con, "backwards")["switches_per_year"] == "not distinguishable"


def test_the_baseline_is_steadied_as_the_model_is(con, bars):
    sure = np.arange(700) % 100 == 0
    p_volatile = np.where(sure, SLOW, 0.3 + 0.4 * FAST)
    flickering = (p_volatile > 0.5).astype(int)
    add_regimes(con, bars, "plain_hmm", flickering, p_volatile=p_volatile)
    for model in ("hmm", "eager"):
        add_regimes(con, bars, model, SLOW)
    evaluate(con, {"hmm": Hmm(), "eager": Hmm(confidence=0)})
    steady, eager, plain = (metrics(con, model, horizon=0) for model in ("hmm", "eager", "plain_hmm"))
    for metric in ("switches_per_year", "volatility_ratio"):
        assert steady.baseline_value[metric] == steady.value[metric]
        assert eager.baseline_value[metric] == plain.value[metric] == plain.baseline_value[metric]


def test_the_chance_of_a_change_is_scored_on_the_next_five_labels(con, bars):
    kept = np.arange(700) != 350
    changed = (np.arange(700) % 100 >= 95).astype(float)
    add_regimes(con, bars, "m", SLOW, days=kept, p_change=0.5 * changed)
    evaluate(con)
    found, days = metrics(con, "m", horizon=0), 700 - 1 - 5 - 5
    rate = 30 / days
    scores = found.loc[["change_chance", "change_brier"], ["value", "baseline_value", "n"]].to_numpy(float)
    np.testing.assert_allclose(scores, [[rate / 2, rate, days], [rate / 4, rate * (1 - rate), days]])


def test_foreseeing_falls_has_a_better_sharpe_ratio_than_holding(con, bars):
    add_regimes(con, bars, "oracle", (bars.log_return.shift(-2) < 0).astype(int))
    add_regimes(con, bars, "always", 0 * SLOW)
    evaluate(con)
    found = con.execute("SELECT model, verdict FROM leaderboard WHERE metric = 'sharpe'").fetchall()
    assert dict(found) == {"oracle": "better", "always": "not distinguishable"}


def test_there_is_no_baseline_value_or_verdict_where_the_baseline_lacks_days(con, bars):
    add_regimes(con, bars, "hmm", SLOW)
    add_regimes(con, bars, "plain_hmm", FAST, days=slice(300, None))
    evaluate(con)
    assert np.isnan(metrics(con, "hmm", horizon=0).baseline_value["spell_days"])
    assert metrics(con, "hmm", "1y", horizon=0).baseline_value["spell_days"] == pytest.approx(5, abs=0.1)
    assert not verdicts(con, "hmm")


def test_holding_in_calm_times_waits_a_day(con, bars):
    add_regimes(con, bars, "hmm", FAST)
    evaluate(con)
    found = metrics(con, "hmm", horizon=0).query("baseline == 'buy_and_hold'").drop("dm_p_value_sharpe")
    assert dict(found.value) == pytest.approx(timing_scores(bars.log_return[2:], FAST[:-2] == 0))
    assert dict(found.baseline_value) == pytest.approx(timing_scores(bars.log_return[2:], np.ones(698)))


def test_a_middle_regime_is_not_taken_for_the_volatile_one(con, bars):
    add_regimes(con, bars, "hmm", SLOW, names=("calm", "normal", "volatile"))
    evaluate(con)
    found = metrics(con, "hmm", horizon=0)
    assert found.value["volatile_share"] == 0
    assert "volatility_ratio" not in found.index


def test_the_summary_counts_changes_between_bullish_and_bearish(con, bars):
    kept = np.arange(700) != 200
    add_regimes(con, bars, "discrete_hmm", SLOW, days=kept, names=("bullish", "bearish"))
    evaluate(con)
    found = con.execute("FROM regime_summary").df()
    assert found[["regime", "days", "spells", "switches"]].to_numpy().tolist() == [
        ["bullish", 399, 4, 5],
        ["bearish", 300, 3, 5],
    ]
    days = bars.assign(next=bars.log_return.shift(-1))[kept].groupby(SLOW[kept])
    expected = pd.DataFrame(
        {
            "share": days.size() / 699,
            "switches_per_year": 5 / 697 * 252,
            "same_day_return": days.log_return.mean(),
            "same_day_volatility": days.log_return.std(),
            "next_day_return": days.next.mean(),
            "next_day_volatility": days.next.std(),
            "next_21_day_volatility": days.future.mean(),
        }
    )
    np.testing.assert_allclose(found[expected.columns], expected)


class DownDays(Model):
    def fit(self, bars):
        raise AssertionError("scoring fits nothing")

    def true_ranks(self, bars):
        return np.append(-1, bars.returns[1:] <= 0)


def test_a_readable_state_is_scored_beside_the_majority_and_yesterday(con, bars):
    rose = (bars.log_return > 0).to_numpy()
    called = rose ^ (np.random.default_rng(0).random(700) < 0.2)
    days = np.arange(0, 700, 2)
    add_regimes(con, bars, "discrete", 1 - called, days=days, names=("bullish", "bearish"))
    evaluate(con, {"discrete": DownDays()})
    found, days = metrics(con, "discrete", horizon=0), days[1:]
    majority = np.full(len(days), rose[days].mean() >= 0.5)
    for name, score in (("accuracy", accuracy_score), ("f1", f1_score)):
        for suffix, baseline, naive in (
            ("", "majority_class", majority),
            ("_vs_yesterday", "yesterday", rose[days - 1]),
        ):
            assert found.loc[
                name + suffix, ["value", "baseline", "baseline_value"]
            ].tolist() == pytest.approx([score(rose[days], called[days]), baseline, score(rose[days], naive)])
    assert verdicts(con, "discrete") == {"accuracy": "better", "accuracy_vs_yesterday": "better"}


def test_scores_go_by_rank_and_not_by_name(con):
    bars = add_prices(con)
    ranks = (np.arange(len(bars)) // 50) % 3
    add_regimes(con, bars, "usual", ranks, names=("calm", "normal", "volatile"))
    add_regimes(con, bars, "odd", ranks, names=("volatile", "sleepy", "calm"))
    evaluate(con)
    usual, odd = (metrics(con, model, horizon=0).value for model in ("usual", "odd"))
    assert odd["volatile_share"] == pytest.approx(np.mean(ranks == 2))
    assert odd.to_dict() == usual.to_dict()


@pytest.mark.parametrize(("symbol", "is_traded"), [("SPY", True), ("^VIX", False), ("^TNX", False)])
def test_what_nobody_can_hold_gets_no_trading_scores(con, symbol, is_traded):
    bars = add_prices(con, symbol)
    add_regimes(con, bars, "m", (np.arange(len(bars)) // 50) % 2)
    add_forecasts(con, bars, "m", expected_return=0.001)
    evaluate(con)
    baselines = {name for (name,) in con.execute("SELECT baseline FROM metrics").fetchall()}
    assert ("buy_and_hold" in baselines) == is_traded
    assert "random_walk" in baselines
