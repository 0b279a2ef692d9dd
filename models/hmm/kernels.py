"""Building blocks of the compiled loops.

Arrays keep time on their last axis, so that a loop over the days fills the processor's SIMD lanes. A call
into the C library would stop that, which is why `exp` and `log` are spelled out here.
"""

import math
from typing import Any

import numpy as np
from numba import carray, njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from models.arrays import Floats

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Strict arithmetic, so that a day's result is the same to the last bit however many days follow it.
kernel = njit(fastmath=False, **_OPTIONS)
# Sums over the days may be reordered, as SIMD needs. Only sums over training days use them.
summing_kernel = njit(fastmath={"reassoc", "contract"}, **_OPTIONS)
_inlined = njit(fastmath={"contract"}, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)

_EXP_LIMIT = 300.0
_LN2 = math.log(2)
# Adding this rounds to an integer, and leaves that integer's biased exponent in the lowest bits.
_ROUNDER = 1.5 * 2**52 + 1023
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / n for n in range(19, 0, -2))
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@_inlined
def exp(x: float) -> float:
    """e to the x, to 13 digits. It is 0 below x = -300, well clear of slow subnormals, and flat above 300."""
    clipped = min(max(x, -_EXP_LIMIT), _EXP_LIMIT)
    rounded = clipped * (1 / _LN2) + _ROUNDER
    rest = clipped - (rounded - _ROUNDER) * _LN2
    series = _EXP_SERIES[0]
    for n in range(1, len(_EXP_SERIES)):
        series = series * rest + _EXP_SERIES[n]
    power_of_two = np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)
    return series * power_of_two if x > -_EXP_LIMIT else 0.0


@_inlined
def log(x: float) -> float:
    """The natural logarithm of a positive, finite x."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    series = _ATANH_SERIES[0]
    for n in range(1, len(_ATANH_SERIES)):
        series = series * (ratio * ratio) + _ATANH_SERIES[n]
    whole = np.int32(exponent) * _LN2
    return float(whole + series * ratio)


@intrinsic
def _stack_memory(_: Any, states: Any) -> Any:
    def allocate(context: Any, builder: Any, *_: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(types.float64), size=len(states))

    return types.CPointer(types.float64)(states), allocate


@njit(inline="always")
def registers(states: tuple[int, ...]) -> Floats:
    """A scratch vector with one entry a state. It lies on the stack, so the compiler can keep it in registers."""
    return carray(_stack_memory(states), len(states))


@kernel
def cholesky(matrix: Floats, shift: float, lower: Floats) -> bool:
    """Write the lower Cholesky factor of ``matrix - shift * I``; False if that is not positive definite."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j]
            for n in range(j):
                rest -= lower[i, n] * lower[j, n]
            if j < i:
                lower[i, j] = rest / lower[j, j]
            elif rest > shift:
                lower[i, i] = math.sqrt(rest - shift)
            else:
                return False
    return True
