from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from models.bars import Bars
from models.unusual.idle import halted
from tests.data import sample_prices


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 1])
def test_a_halt_is_five_unchanged_closes_in_a_row_or_most_of_a_quarter(share):
    still = pd.Series(np.random.default_rng(0).random(600) < share)
    still[0] = False
    bars = replace(Bars.from_frame(sample_prices(last=600)), close=(~still).cumsum().to_numpy(float))
    plain = (still.rolling(5).sum() == 5) | (still & (still.rolling(63, 1).sum() > 31))
    np.testing.assert_array_equal(halted(bars), plain)
