"""The flows' steps, without Prefect."""

from functools import partial

from flows import steps
from flows.session import session
from tasks.engine.requests import Nightly
from tasks.sources import fetch
from tests.commands import UNPACED, only_models
from tests.data import sample_prices
from tests.warehouses import assert_same_rows, rows
from warehouse.home import Home
from warehouse.store.scopes import Picked

NAMES = ["A", "B", "C"]
REQUEST = Nightly(0.05)


def night(folder, overlapping):
    """The rows, and the count of fits after fetching and at the end."""
    home = Home(folder)
    home.prepare()
    home.settings.write_text(only_models("hmm", "nhmm") + '[models.nhmm]\ncovariates = ["^VIX"]\n')
    with session(home, "run") as s:
        steps.track(s, NAMES, Picked(()), fetch=True)
        steps.fetch(s, meanwhile=partial(steps.fit_arrived, s, REQUEST) if overlapping else None)
        early = s.run.fits
        steps.encode(s)
        steps.fit(s, REQUEST)
        assert not s.run.failed
        return rows(s.con), early, s.run.fits


def test_fitting_while_the_rest_is_fetched_changes_no_row(tmp_path, yahoo, monkeypatch):
    monkeypatch.setattr(fetch, "BATCH", 1)
    monkeypatch.setattr(fetch, "_SLOW_SECONDS", 0)
    monkeypatch.setattr("tasks.sources.downloads.THREADS", 1)
    monkeypatch.setenv(*next(iter(UNPACED.items())))
    yahoo.list("^VIX", sample_prices("nasdaq", last=300))
    for name in NAMES:
        yahoo.list(name, sample_prices(last=300))

    plain, none, fits = night(tmp_path / "plain", overlapping=False)
    overlapped, early, all_fits = night(tmp_path / "overlapped", overlapping=True)
    assert (none, early, all_fits) == (0, 2 * fits / 3, fits)
    assert_same_rows(overlapped, plain)
