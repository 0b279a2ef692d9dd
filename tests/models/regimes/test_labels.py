"""What a label means: its steadying, crashes, the chance of a change, and hindsight."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import expit

from models import Bars, DiscreteHmm, GmmNhmm, Hmm, Jump, Nhmm, PlainHmm, PortfolioHmm
from models.core.simulated import simulated_panel
from models.regimes.changes import change_chances
from models.regimes.crashes import after_crash
from models.regimes.hindsight import clear_path
from models.regimes.labels import steady_labels
from models.walk import walk_forward
from tests.data import sample_prices
from tests.models.regimes.simulated import spells, switching_bars

STEADIED = [Hmm(horizons=()), Nhmm(horizons=()), GmmNhmm(horizons=()), Jump()]
EVERY = [*STEADIED, PlainHmm(), DiscreteHmm()]


def named(model):
    return type(model).__name__


@pytest.fixture(scope="module")
def bars():
    return Bars.from_frame(sample_prices())


def both(volatile):
    return np.column_stack([1 - np.asarray(volatile), volatile])


def wandering(days, kept=0.95):
    return lfilter([1], [1, -kept], np.random.default_rng(0).standard_normal(days))


def switches(rank):
    return np.count_nonzero(np.diff(rank))


def changed_soon(rank):
    return np.any([rank[step : len(rank) - 5 + step] != rank[:-5] for step in range(1, 6)], axis=0)


def assert_calibrated(p_change, rank, within):
    said, seen = p_change[:-5], changed_soon(rank)
    assert said.mean() == pytest.approx(seen.mean(), rel=within)
    assert 1 - np.mean((said - seen) ** 2) / seen.var() > 0.15


def test_a_label_stands_until_it_is_confidently_wrong():
    probabilities = both([0.1, 0.6, 0.94, 0.96, 0.4, 0.06, 0.04, 0.7])
    assert steady_labels(probabilities, 0.95).tolist() == [0, 0, 0, 1, 1, 1, 0, 0]
    assert steady_labels(probabilities, 0.0).tolist() == [0, 1, 1, 1, 0, 0, 0, 1]


def test_a_label_that_is_long_the_less_probable_gives_way():
    labels = steady_labels(both([0.01] + [0.8] * 60), 0.95)
    assert not labels[:30].any()
    assert labels[35:].all()


def test_the_most_probable_of_three_regimes_takes_over():
    probabilities = np.array([[0.9, 0.05, 0.05], [0.1, 0.5, 0.4], [0.01, 0.39, 0.6], [0.1, 0.6, 0.3]])
    assert steady_labels(probabilities, 0.95).tolist() == [0, 0, 2, 2]


@pytest.mark.parametrize("period, drift", [("datetime64[D]", 0.012), ("datetime64[3M]", 0.15)])
def test_refits_do_not_turn_a_label_against_its_probability(period, drift):
    """Each refit shifts all past log-odds, by about as much as those of `hmm` move."""
    odds, dates = wandering(20_000), np.datetime64("1970-01-01") + np.arange(20_000)
    fits = np.unique(dates.astype(period), return_inverse=True)[1]
    shifts = drift * np.random.default_rng(1).integers(-1, 2, fits[-1] + 1)[fits]
    by_fit = {shift: steady_labels(both(expit(odds + shift)), 0.98, dates) for shift in set(shifts)}
    stored = np.array([by_fit[shift][day] for day, shift in enumerate(shifts)])
    changes = np.flatnonzero(np.diff(stored)) + 1
    assert len(changes) > 250
    assert np.mean(stored[changes] != (odds + shifts > 0)[changes]) <= 1 / 200


def test_a_crash_is_a_rare_fall_and_lasts_five_days():
    returns = np.random.default_rng(0).uniform(-0.02, 0.02, 1000)
    assert not after_crash(returns).any()
    returns[[0, 300, 500, 700, 800]] = np.nan, 0.2, -0.3, 0.4, -0.1
    assert np.flatnonzero(after_crash(returns)).tolist() == [500, 501, 502, 503, 504]


@pytest.mark.parametrize("model", [*STEADIED, Hmm(n_states=3), Hmm(method="baum_welch")], ids=named)
@pytest.mark.parametrize("kept", [0.88, 0.3])
def test_a_gap_down_in_quiet_times_is_volatile_at_that_close(model, kept):
    quiet = switching_bars(spells(160, 40, 5)[:900])
    gap = np.where(np.arange(900) < 890, 1, kept)
    fell = replace(quiet, **{name: getattr(quiet, name) * gap for name in ("open", "high", "low", "close")})
    fit = model.fit(fell[:880])
    rows, top = fit.predict(fell, 889).regimes, len(fit.summary().regimes) - 1
    assert rows.rank[0] < top
    assert (rows.rank[1:6] == top).all()
    assert rows.probabilities is None or (rows.probabilities[1:6, -1] == 1).all()
    assert fit.hindsight(fell).rank[890] == top


def test_a_portfolios_crash_is_volatile_whatever_ratio_makes_it_so_otherwise():
    panel = simulated_panel(600)
    fell = replace(panel, close=panel.close * np.where(np.arange(600) < 599, 1, 0.93)[:, None])
    [rows] = PortfolioHmm(members_model=None, volatile_ratio=5).fit(fell[:500]).predict(fell, 598).more
    assert rows.rank.tolist() == [0, 1]
    assert rows.probabilities[1, 1] == 1


def test_the_chance_of_a_change_is_calibrated_across_its_range_for_any_score():
    score = wandering(32_000)
    rank = steady_labels(both(expit(1000 * np.where(abs(score) > 2, score, 0))), 0.9)[2000:]
    margins = np.column_stack([2 - score, score + 2])
    p_change = np.concatenate(
        [change_chances(margins[at:][:3000], rank[at:][:1000], 2000) for at in range(0, 30_000, 1000)]
    )
    assert_calibrated(p_change, rank, within=0.1)
    bands = np.digitize(p_change[:-5], [0.03, 0.1, 0.3, 0.5])
    for band in range(5):
        assert p_change[:-5][bands == band].mean() == pytest.approx(
            changed_soon(rank)[bands == band].mean(), abs=0.04
        )


@pytest.mark.parametrize("model", EVERY, ids=named)
def test_the_chance_of_a_change_predicts_the_replayed_label(bars, model):
    rows = [rows.regimes for _, rows in walk_forward(model, bars, "2002", "yearly")]
    p_change, rank = (np.concatenate([getattr(r, name) for r in rows]) for name in ("p_change", "rank"))
    assert_calibrated(p_change, rank, within=0.4)  # one index has only a few dozen changes


def test_a_thin_prices_chance_of_a_change_counts_sessions_not_moves():
    prices = sample_prices()[["date", "close"]]
    trades = np.random.default_rng(0).random(len(prices)) < 0.4
    trades[0] = True
    thin = Bars.from_frame(prices.assign(close=prices.close.where(trades).ffill()))
    rows = Hmm(horizons=(), confidence=0.8).fit(thin).predict(thin, 0).regimes
    assert rows.p_change[:-5].mean() == pytest.approx(changed_soon(rows.rank).mean(), rel=0.3)


@pytest.mark.parametrize("model", EVERY, ids=named)
def test_hindsight_switches_less_than_the_label_and_sees_2008(bars, model):
    fit = model.fit(bars)
    path, months = fit.hindsight(bars).rank, bars.dates.astype("datetime64[M]")
    assert 0 < switches(path) <= switches(fit.predict(bars, 0).regimes.rank)
    assert path[months == np.datetime64("2008-10")].mean() > 0.9
    assert path[months == np.datetime64("2017-10")].mean() < 0.1


def test_hindsight_drops_its_weakest_spells_until_it_is_the_steadier():
    smoothed = both(np.repeat([0.1, 0.9, 0.1, 0.7, 0.1], 100))
    causal = np.repeat([0, 1, 0], [190, 10, 300])
    path = clear_path(smoothed, np.zeros(500, bool), causal)
    np.testing.assert_array_equal(path, np.repeat([0, 1, 0], [100, 100, 300]))


@pytest.mark.parametrize("decimals", [0, 8], ids=["with ties", "without"])
def test_the_chance_of_a_change_is_the_weighted_share_of_the_nearest_days(decimals):
    score = wandering(700).round(decimals) + 0.25
    margins, rank = np.column_stack([-score, score]), (score > 0).astype(int)
    deviations, expected = score[:600] - score[:600].mean(), []
    kept = deviations[1:] @ deviations[:-1] / (deviations @ deviations)
    for day in range(600, 700):
        own = margins[:, rank[day]]
        gaps = own[day] - own[:595]
        nearness = np.maximum(1 - (gaps / (np.sort(abs(gaps))[177] + 1e-6)) ** 2, 0)
        weights = nearness * 0.5 ** (np.arange(595, 0, -1) / 750) * np.where(rank[:595] == rank[day], 1, 0.01)
        lost = np.any([own[ahead:][:595] + gaps * kept**ahead < 0 for ahead in range(1, 6)], axis=0)
        expected.append((weights @ lost + 0.02) / (weights.sum() + 0.04))
    np.testing.assert_allclose(change_chances(margins, rank[600:], 600), expected, rtol=1e-7)
