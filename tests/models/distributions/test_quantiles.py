import numpy as np

from models.distributions.quantiles import chance_of_gain
from models.outputs import QUANTILES


def test_the_chance_of_a_gain_is_read_between_the_quantiles_even_where_they_tie():
    rng = np.random.default_rng(0)
    quantiles = np.sort(rng.integers(-3, 4, (500, 7)) + rng.integers(-4, 5, (500, 1))).astype(float)
    plain = [1 - np.interp(0, row, QUANTILES) for row in quantiles]
    np.testing.assert_allclose(chance_of_gain(quantiles), plain)
