"""What can drive the chance of a switch: features of the symbol's own bars, another symbol or a series."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches

import numpy as np

from models.arrays import Floats
from models.bars import Bars
from models.core.covariates import TRANSFORMS, split_name
from models.features import daily_range, exponential_average, trailing_mean, trailing_std

_MONTH, _YEAR = 21, 252


def _log(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))


def _against_its_year(values: Floats) -> Floats:
    return _log(values) - _log(trailing_mean(values, _YEAR))


def _momentum(bars: Bars) -> Floats:
    return np.log(bars.close / bars.close[np.maximum(np.arange(len(bars)) - _MONTH, 0)])


BUILT_IN: dict[str, Callable[[Bars], Floats]] = {
    # The floors stop a halt from reading as dozens of standard deviations.
    "volatility": lambda bars: np.log(np.maximum(trailing_std(bars.returns, _MONTH), 1e-4)),
    "range": lambda bars: np.log(np.maximum(exponential_average(daily_range(bars), 5), 1e-4)),
    "volume": lambda bars: _against_its_year(bars.volume),
    "momentum": _momentum,
}


def covariate_name(text: str) -> str:
    """A built-in name in lower case, or a symbol in upper case. Refuses what looks like a slip."""
    name = text.strip()
    if name.lower() in BUILT_IN:
        return name.lower()
    symbol, transform = split_name(name)
    if transform and symbol.lower() not in BUILT_IN:
        return f"{covariate_name(symbol)}:{transform}"
    if re.search(r":[a-z_]+$", name):
        raise ValueError(
            f"unknown covariate {text!r}: a symbol may be followed by :{' or :'.join(TRANSFORMS)}"
        )
    is_long = len(name) > 5
    if name.isupper():
        is_slip = is_long and bool(get_close_matches(name.lower(), BUILT_IN, cutoff=0.8))
    else:
        is_word = is_long and bool(re.fullmatch(r"[A-Za-z]+|.*_.*", name))
        is_slip = is_word or bool(get_close_matches(name.lower(), BUILT_IN))
    if is_slip or len(name.split()) != 1:
        raise ValueError(f"unknown covariate {text!r}: use {', '.join(BUILT_IN)}, or a symbol in capitals")
    return name.upper()


def covariate_values(bars: Bars, names: Sequence[str]) -> Floats:
    """Each covariate as known at each close: (T, P), NaN where unknown."""
    return np.array([_values(bars, name) for name in names]).T


def _values(bars: Bars, name: str) -> Floats:
    if name in BUILT_IN:
        return BUILT_IN[name](bars)
    if name not in bars.others:
        raise ValueError(f"the model reads {name}; pass it in covariates")
    # A price has no level of its own that would mean the same from year to year.
    return bars.others[name] if name in bars.series else _against_its_year(bars.others[name])
