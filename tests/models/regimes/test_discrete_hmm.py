import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, f1_score

from models.bars import Bars
from models.hmm import HMM
from models.protocol import UnsuitableData
from models.regimes.counted import count_hmm
from models.regimes.discrete_hmm import DiscreteHmm
from tests.data import reference_file, sample_prices


@pytest.fixture(scope="module")
def amzn():
    prices = pd.read_csv(reference_file("examples/AMZN.csv")).rename(columns=str.lower)
    return Bars.from_frame(prices.assign(date=pd.to_datetime(prices.date.str[:10])))


def test_tables_are_the_counts_plus_smoothing_and_skip_unknown_days():
    hmm = count_hmm([0, 0, 1, np.nan, 1, 1, 0], [1, 1, 0, 0, np.nan, 0, 2])
    np.testing.assert_allclose(hmm.transmat, [[2 / 4, 2 / 4], [2 / 4, 2 / 4]])
    np.testing.assert_allclose(hmm.emissions.probabilities, [[1 / 6, 3 / 6, 2 / 6], [3 / 5, 1 / 5, 1 / 5]])


@pytest.mark.parametrize(
    "arguments, name",
    [
        ({"states": [0, 0.5]}, "states"),
        ({"observations": [0, -1]}, "observations"),
        ({"observations": [0, 1, 1]}, "observations has 3"),
        ({"n_symbols": 1}, "n_symbols"),
        ({"smoothing": -1}, "smoothing"),
    ],
)
def test_wrong_arguments_are_named(arguments, name):
    with pytest.raises(ValueError, match=name):
        count_hmm(**{"states": [0, 1], "observations": [0, 1]} | arguments)


def test_viterbi_gives_the_reference_confusion_matrix_without_underflow(amzn):
    states = amzn.close > amzn.open
    observed = states & (amzn.open < 1)
    transmat = count_hmm(observed, observed, smoothing=0).transmat
    np.testing.assert_allclose(transmat, [[0.968095, 0.031905], [0.519802, 0.480198]], atol=1e-6)
    hmm = HMM([0.5, 0.5], transmat, count_hmm(states, observed).emissions)
    assert confusion_matrix(states, hmm.viterbi(observed.astype(int))).tolist() == [[3174, 318], [3091, 404]]


@pytest.mark.parametrize("observation, accuracy", [("is_up", 0.731), ("above_open", 0.693)])
def test_accuracy_on_later_days_matches_the_reference(amzn, observation, accuracy):
    model = DiscreteHmm(observation=observation)
    rank, truth = model.fit(amzn[:3500]).predict(amzn, 3500).regimes.rank, model.true_ranks(amzn)[3500:]
    assert (rank == truth).mean() == pytest.approx(accuracy, abs=0.001)
    if observation == "is_up":
        assert f1_score(truth, rank, pos_label=0) == pytest.approx(0.806, abs=0.001)


def test_the_state_is_the_high_against_its_trailing_mean():
    prices = sample_prices(last=300)
    ranks = DiscreteHmm().true_ranks(Bars.from_frame(prices))
    np.testing.assert_array_equal(ranks[19:] == 0, (prices.high > prices.high.rolling(20).mean())[19:])


@pytest.mark.parametrize("observation", ["is_up", "above_open", "return_bucket"])
def test_counted_tables_beat_the_majority_class_out_of_sample(observation):
    bars, model = Bars.from_frame(sample_prices()), DiscreteHmm(observation=observation)
    rank, truth = model.fit(bars[:2500]).predict(bars, 2500).regimes.rank, model.true_ranks(bars)[2500:]
    assert (rank == truth).mean() > (truth == 0).mean() + 0.03


def test_baum_welch_raises_the_likelihood_and_names_the_rising_state_bullish():
    rng = np.random.default_rng(0)
    bearish = np.arange(2000) // 50 % 2
    close = 100 * np.exp(np.cumsum(np.where(bearish, -0.006, 0.006) + rng.normal(0, 0.01, 2000)))
    bars = Bars.from_frame(sample_prices(last=2000)[["date"]].assign(close=close))
    fit = DiscreteHmm(method="baum_welch").fit(bars)
    assert fit.summary().log_likelihood > DiscreteHmm().fit(bars).summary().log_likelihood
    assert (fit.hindsight(bars).rank == bearish).mean() > 0.8


def test_an_observation_that_needs_the_open_says_so_on_closes_alone():
    with pytest.raises(UnsuitableData, match="above_open is missing"):
        DiscreteHmm(observation="above_open").fit(Bars.from_frame(sample_prices()[["date", "close"]]))


def test_amounts_given_as_codes_are_refused_before_they_are_counted():
    with pytest.raises(ValueError, match="states holds the code 40000, but at most 10,000"):
        count_hmm([0, 40_000], [0, 1])
