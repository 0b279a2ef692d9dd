"""The time of day. It decides which sessions have closed, and never what a model says."""

from datetime import UTC, datetime

import numpy as np


def now() -> np.datetime64:
    """In UTC, to the second."""
    return np.datetime64(datetime.now(UTC).replace(tzinfo=None), "s")


def today() -> np.datetime64:
    return now().astype("datetime64[D]")
