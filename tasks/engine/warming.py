"""Loading the models' libraries and compiled code ahead of time, which takes a second or two."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress

from models.compiled import is_compiled
from models.core.simulated import simulated_bars
from models.protocol import AnyModel
from tasks.engine.user_models import is_users

_DAYS = 300


def warm_up(models: Iterable[AnyModel], until: Callable[[], bool] = lambda: False) -> None:
    """Try our own symbol models on made-up bars, for as long as this process has nothing better to do."""
    if until() or not is_compiled():
        return  # compiling is left to the fits, which tell the user
    bars = simulated_bars(_DAYS)
    for model in models:
        if model.scope == "symbol" and not is_users(model) and not until():
            # Whatever goes wrong here will go wrong on real bars too, where it is reported.
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                fit = model.fit(bars)
                fit.predict(bars, _DAYS - 1)
                fit.snapshots(bars)
