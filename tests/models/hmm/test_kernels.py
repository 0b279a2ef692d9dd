import numpy as np
from numba import njit
from numpy.testing import assert_allclose

from models.hmm.kernels import exp, log


@njit
def exp_and_log(x):
    return exp(x), log(np.exp(x))


def test_the_inlined_exp_and_log_match_the_librarys():
    points = np.linspace(-299, 299, 2001)
    exps, logs = np.transpose([exp_and_log(x) for x in points])
    assert_allclose(exps, np.exp(points), rtol=1e-13)
    assert_allclose(logs, points, rtol=1e-15, atol=1e-15)
    assert exp_and_log(-np.inf)[0] == 0
