"""Scoring `var_975` and `es_975`, for symbols and portfolios alike."""

import numpy as np

from models.arrays import Floats, Ints
from models.outputs import SHORTFALL_LEVEL
from models.scores import diebold_mariano
from models.scores.losses import breach, fz0
from models.scores.risk import shortfall_terms, shortfall_test
from models.scores.samples import Scores
from tasks.evaluate.periods import Periods

# FZ0 losses differ mostly on breaches. With fewer horizons' worth of days than this, five breaches are not to be
# expected, and the test would take a lucky run without any for skill.
_MIN_HORIZONS = 200


class Shortfalls:
    """The daily losses of rows of `var` and `es`, against the simple returns that came."""

    def __init__(self, actual: Floats, var: Floats, es: Floats) -> None:
        var, es = var.astype(float), es.astype(float)
        self.breached = breach(actual, var)
        self.fz0 = fz0(actual, var, es, SHORTFALL_LEVEL)
        self.terms = shortfall_terms(actual, var, es)

    def scores(self, periods: Periods, rows: Ints) -> Scores:
        loss, excess = (periods.mean(term, rows) for term in self.terms)
        test = shortfall_test(loss, excess, SHORTFALL_LEVEL, periods.horizon, periods.samples)
        return {
            "fz0": periods.mean(self.fz0, rows),
            "shortfall_z2": test["z2"],
            "shortfall_p": test["p_value"],
        }

    def p_value(self, periods: Periods, baseline_rows: Ints) -> Floats:
        """Of the periods' own rows having the same FZ0 loss as the baseline's."""
        losses = self.fz0.take(periods.rows), self.fz0.take(baseline_rows)
        p_value = diebold_mariano(*losses, periods.horizon, periods.samples)
        return np.where(periods.samples.sizes < _MIN_HORIZONS * periods.horizon, np.nan, p_value)
