import numpy as np

from models.bars import Bars
from models.distributions.risk_features import risk_features
from tests.data import sample_prices


def test_a_days_features_do_not_depend_on_the_first_day_that_is_asked_for():
    bars = Bars.from_frame(sample_prices(last=900))
    whole, last = (vars(risk_features(bars, [5], start)) for start in (0, 850))
    np.testing.assert_array_equal(last.pop("due")[0], whole["due"][0][850:])
    for name, values in last.items():
        np.testing.assert_array_equal(values, whole[name][850:], name)
