from collections import Counter
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from models.chains.chain import MarkovChain

APPLE = [1, -1, 5, 0, 1, 2, 0, 2, 1]


def plain_next(sequence, history, order, min_count):
    """The chance of each next state, from the longest ending of `history` that was seen often enough."""
    for length in range(min(order, len(history)), -1, -1):
        ending = list(history[len(history) - length :])
        followers = Counter(
            sequence[i]
            for i in range(length, len(sequence))
            if sequence[i - length : i] == ending and None not in sequence[i - length : i + 1]
        )
        if followers.total() >= min_count or length == 0:
            return {state: count / followers.total() for state, count in followers.items()}
    raise AssertionError


def plain_paths(sequence, history, steps, order, min_count):
    paths = {(): 1.0}
    for _ in range(steps):
        paths = {
            (*path, state): chance * next_chance
            for path, chance in paths.items()
            for state, next_chance in plain_next(sequence, [*history, *path], order, min_count).items()
        }
    return paths


def test_apple_gives_the_known_matrix():
    matrix = MarkovChain.fit(APPLE).matrix()
    assert list(matrix.index) == list(matrix.columns) == [-1, 0, 1, 2, 5]
    known = [[0, 0, 0, 0, 1], [0, 0, 0.5, 0.5, 0], [0.5, 0, 0, 0.5, 0], [0, 0.5, 0.5, 0, 0], [0, 1, 0, 0, 0]]
    assert_array_equal(matrix, known)


def test_apple_gives_the_known_seven_vectors():
    known = [
        [0, 0, 0.5, 0.5, 0],
        [0.25, 0.25, 0.25, 0.25, 0],
        [0.125, 0.125, 0.25, 0.25, 0.25],
        [0.125, 0.375, 0.1875, 0.1875, 0.125],
        [0.09375, 0.21875, 0.28125, 0.28125, 0.125],
        [0.140625, 0.265625, 0.25, 0.25, 0.09375],
        [0.125, 0.21875, 0.2578125, 0.2578125, 0.140625],
    ]
    assert_array_equal(MarkovChain.fit(APPLE).state_vectors(7, start=0), known)


def test_apple_settles_on_the_known_limit():
    chain, limit = MarkovChain.fit(APPLE), [0.125, 0.25, 0.25, 0.25, 0.125]
    assert_allclose(chain.stationary(), limit, atol=1e-11)
    vectors = chain.state_vectors(40, start=0)
    assert_allclose(vectors[14], [0.124786377, 0.2488098145, 0.2505493164, 0.2505493164, 0.1253051758])
    distances = np.abs(vectors - limit).sum(axis=1) / 2
    for tolerance in (0.01, 0.001):
        assert chain.steps_to_stationary(0, tolerance) == 1 + np.argmax(distances <= tolerance)


@pytest.mark.parametrize(("order", "min_count"), list(product([1, 2, 3], [1, 4])))
@pytest.mark.parametrize("history", [[3, -2, 0], [1], [0, 99], [99, 1, 1], [7], []])
def test_vectors_and_sums_agree_with_listing_every_path(order, min_count, history):
    sequence = [*np.random.default_rng(1).choice([-2, 0, 1, 3], 45).tolist(), 7]
    sequence[20] = None
    sums, last_states = Counter(), Counter()
    for path, chance in plain_paths(sequence, history, 3, order, min_count).items():
        sums[sum(path)] += chance
        last_states[path[-1]] += chance

    chain = MarkovChain.fit(sequence, order, min_count)
    assert chain.summed_change(3, history).to_dict() == pytest.approx(dict(sums))
    assert_allclose(chain.state_vectors(3, history)[-1], [last_states[state] for state in chain.states])


def test_a_chain_starts_by_default_where_its_sequence_ended():
    chain = MarkovChain.fit([1, 2, 3, 2, 1, 2, 3, 2], order=2)
    assert_array_equal(chain.state_vectors(2), [[1, 0, 0], [0, 1, 0]])


def test_only_the_moves_that_were_seen_are_stored():
    table = MarkovChain.fit(APPLE, order=3).transitions()
    assert len(table.count) == 6
    assert dict(zip(table.from_state, table.to_state, strict=True))["1,-1,5"] == "0"
    assert MarkovChain.fit(APPLE, order=3).matrix().loc[(1, -1, 5), 0] == 1


def test_no_move_is_counted_across_a_gap():
    table = MarkovChain.fit([1, 2, np.nan, 3, 1]).transitions()
    assert list(zip(table.from_state, table.to_state, strict=True)) == [("1", "2"), ("3", "1")]


def test_sums_of_fractional_and_far_apart_states_are_exact():
    assert MarkovChain.fit([0.1, 0.25, 0.1]).summed_change(3).to_dict() == pytest.approx({0.6: 1})
    assert MarkovChain.fit([-700, 1, 900, -700]).summed_change(4).to_dict() == pytest.approx({202: 1})


def test_walks_are_seeded_and_agree_with_the_exact_distribution():
    chain = MarkovChain.fit(APPLE)
    walks, exact = chain.walks(7, 20_000, start=0, seed=3), chain.summed_change(7, start=0)
    mean = exact @ exact.index
    assert walks.mean == pytest.approx(mean, abs=0.05)
    assert walks.spread == pytest.approx(np.sqrt(exact @ (exact.index - mean) ** 2), abs=0.05)
    assert set(walks.totals) == set(exact.index)
    assert_array_equal(walks.states, chain.walks(7, 20_000, start=0, seed=3).states)
    assert (walks.states != chain.walks(7, 20_000, start=0, seed=4).states).any()


def test_a_cycle_has_long_run_shares_but_never_settles(monkeypatch):
    monkeypatch.setattr("models.chains.chain.MAX_STEPS_TO_SETTLE", 50)
    chain = MarkovChain.fit([9, 0, 1, 0, 1, 0])
    assert_allclose(chain.stationary(), [0.5, 0.5, 0], atol=1e-11)
    with pytest.raises(ValueError, match="cycle"):
        chain.steps_to_stationary()


def test_states_can_be_names_though_names_have_no_sum():
    chain = MarkovChain.fit(["up", "up", "down", "up"])
    assert_array_equal(chain.state_vectors(1, "down"), [[0, 1]])
    assert_allclose(chain.stationary(), [1 / 3, 2 / 3])
    assert chain.walks(1, 1, "down").states.tolist() == [["up"]]
    with pytest.raises(TypeError, match="numbers"):
        chain.summed_change(2)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: MarkovChain.fit(APPLE, order=4), "order"),
        (lambda: MarkovChain.fit(APPLE, min_count=0), "min_count"),
        (lambda: MarkovChain.fit([np.nan]), "no states"),
        (lambda: MarkovChain.fit(np.arange(60_000), order=3), "round"),
        (lambda: MarkovChain.fit(APPLE).state_vectors(0), "steps"),
        (lambda: MarkovChain.fit([0.1234567, 3.1, 2]).summed_change(5), "round"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
