from dataclasses import replace

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM

from models.bars import Bars
from models.protocol import UnsuitableData
from models.regimes.hmm import Hmm
from models.regimes.plain_hmm import PlainHmm
from models.registry import model_type
from models.walk import walk_forward
from tests.data import sample_prices
from tests.models.regimes.simulated import spells, switching_bars

REGIME_MODELS = ("hmm", "plain_hmm", "nhmm", "gmm_nhmm", "discrete_hmm", "jump", "trend")


@pytest.fixture(scope="module")
def bars():
    return Bars.from_frame(sample_prices())


def replayed(model, bars, since, refit):
    return np.concatenate([rows.regimes.rank for _, rows in walk_forward(model, bars, since, refit)])


@pytest.mark.parametrize("calm, volatile", [(380, 20), (160, 40), (100, 100)])
def test_the_ladder_finds_simulated_regimes_whatever_their_share(calm, volatile):
    states = spells(calm, volatile, 6)
    bars = switching_bars(states)
    fit = Hmm().fit(bars)
    assert (fit.predict(bars, 0).regimes.rank == states).mean() > 0.92
    assert (fit.hindsight(bars).rank == states).mean() > 0.95


def test_constant_volatility_is_never_called_volatile():
    bars = switching_bars(np.zeros(1500, int))
    assert not Hmm().fit(bars).predict(bars, 0).regimes.rank.any()


@pytest.mark.parametrize(
    "columns", [["date", "high", "low", "close"], ["date", "close"]], ids=["with range", "close only"]
)
def test_the_crash_of_2008_is_volatile_and_2017_is_calm(columns):
    bars = Bars.from_frame(sample_prices()[columns])
    rank = replayed(Hmm(horizons=()), bars, "2008", "yearly")
    months = bars.dates[-len(rank) :].astype("datetime64[M]")
    assert rank[months == np.datetime64("2008-11")].all()
    assert not rank[months.astype("datetime64[Y]") == np.datetime64("2017")].any()


def test_the_headline_is_far_steadier_than_the_baseline(bars):
    steady, plain = (
        np.count_nonzero(np.diff(replayed(model, bars, "2009", "yearly"))) / 10
        for model in (Hmm(), PlainHmm())
    )
    assert 0 < steady <= 3 < plain / 3


def test_nightly_refits_do_not_make_the_label_flicker(bars):
    spring = bars[: np.searchsorted(bars.dates, np.datetime64("2018-06-01"))]
    assert 1 <= np.count_nonzero(np.diff(replayed(Hmm(horizons=()), spring, "2018", "daily"))) <= 4


def test_within_a_quarter_refits_keep_the_ladders_moves(bars):
    def moves(day):
        return (
            Hmm()
            .fit(bars[: np.searchsorted(bars.dates, np.datetime64(day)) + 1][-2520:])
            .fit.fit.hmm.transmat
        )

    np.testing.assert_array_equal(moves("2018-01-02"), moves("2018-03-29"))
    assert (moves("2018-03-29") != moves("2018-04-02")).any()


def test_steadying_the_label_leaves_the_probabilities_alone(bars):
    steady, eager = (Hmm(confidence=c).fit(bars).predict(bars, 0).regimes for c in (0.95, 0))
    np.testing.assert_array_equal(steady.probabilities, eager.probabilities)
    np.testing.assert_array_equal(eager.rank, eager.probabilities.argmax(axis=1))
    assert (steady.rank != eager.rank).any()


@pytest.mark.parametrize(
    "n_states, names",
    [
        (3, ("calm", "normal", "volatile")),
        (4, ("calm", "normal", "elevated", "volatile")),
        (5, ("calm", "normal", "elevated", "high", "volatile")),
    ],
)
def test_more_regimes_rise_in_volatility_from_calm_to_volatile(bars, n_states, names):
    fit = Hmm(n_states=n_states, confidence=0).fit(bars)
    rank = fit.predict(bars, 1).regimes.rank
    assert fit.summary().regimes == names
    assert (np.diff([bars.returns[1:][rank == k].std() for k in range(n_states)]) > 0).all()


def test_a_days_matrix_gives_tomorrows_probabilities(bars):
    fit = Hmm().fit(bars)
    today = fit.predict(bars[:-1], len(bars) - 2).regimes
    unseen = np.where(np.arange(len(bars)) < len(bars) - 1, 1, np.nan)
    tomorrow = fit.predict(replace(bars, close=bars.close * unseen, high=bars.high * unseen), len(bars) - 1)
    np.testing.assert_allclose(today.transitions.sum(axis=2), 1)
    np.testing.assert_allclose(today.probabilities @ today.transitions[0], tomorrow.regimes.probabilities)


def test_the_transition_table_counts_every_training_day(bars):
    table = Hmm().fit(bars).transition_table()
    assert list(zip(table.from_state, table.to_state, strict=True))[1] == ("calm", "volatile")
    assert table.count.sum() == pytest.approx(len(bars) - 1)
    assert table.probability[1] == pytest.approx(table.count[1] / table.count[:2].sum())


def test_one_bad_tick_in_training_barely_moves_the_forecast(bars):
    tick = replace(bars, close=np.where(np.arange(len(bars)) == 3000, 100, 1) * bars.close)
    clean, spoilt = (Hmm().fit(b).predict(b, len(b) - 1).forecasts[0].volatility for b in (bars, tick))
    assert spoilt == pytest.approx(clean, rel=0.1)


def test_prices_that_never_move_are_refused_with_the_reason():
    with pytest.raises(UnsuitableData, match="varied on fewer than 60"):
        Hmm().fit(Bars.from_frame(sample_prices(last=300)[["date"]].assign(close=5.0)))


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"n_states": [2, 3]}, "needs method"),
        ({"stickiness": 100}, "stickiness does not apply"),
        ({"method": "baum_welch", "volatile_share": 0.3}, "volatile_share does not apply"),
        ({"n_states": 1}, "greater than or equal to 2"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        Hmm(**settings)


def test_a_horizon_listed_twice_is_forecast_once():
    assert Hmm(horizons=[5, 1, 5]).horizons == (5, 1)


def test_the_baseline_agrees_with_hmmlearn_run_to_convergence(bars):
    percent = 100 * bars.returns[1:, None]
    peer = GaussianHMM(2, n_iter=200, random_state=1, implementation="scaling").fit(percent)
    fit = PlainHmm().fit(bars)
    sds = np.sqrt(peer.covars_.ravel())
    np.testing.assert_allclose(100 * fit.summary().parameters["modes"]["volatility"], np.sort(sds), rtol=0.02)
    for day in (1000, 2450, 4800):
        filtered = peer.predict_proba(percent[:day])[-1, sds.argmax()]
        assert fit.predict(bars[: day + 1], day).regimes.probabilities[0, 1] == pytest.approx(
            filtered, abs=0.03
        )


@pytest.mark.parametrize("name", REGIME_MODELS)
def test_what_a_fit_keeps_of_its_training_bars_is_what_it_would_read_afresh(bars, name):
    training = bars[-600:]
    fit = model_type(name)().fit(training)
    for spoilt in vars(fit.predict(training, 0).regimes).values():
        if spoilt is not None:
            spoilt[:] = 0
    kept, afresh = ((fit.hindsight(each), fit.predict(each, 500).regimes) for each in (training, training[:]))
    np.testing.assert_equal([*map(vars, kept)], [*map(vars, afresh)])
