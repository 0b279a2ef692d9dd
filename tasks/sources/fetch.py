"""Bringing prices and series up to date, and keeping each batch as it comes."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from tasks.progress import Progress, silent
from tasks.sources.downloads import download_all
from tasks.sources.fred import Fred
from tasks.sources.pacing import Pacer
from tasks.sources.price_updates import PriceUpdates
from tasks.sources.protocol import FetchError, Keeper, Source, Trouble
from tasks.sources.series_updates import SeriesUpdates
from tasks.sources.settings import Sources
from tasks.sources.tiingo import Tiingo
from tasks.sources.yahoo import Yahoo
from warehouse.errors import RunError
from warehouse.store import symbols
from warehouse.store.data_issues import Finding, record_findings
from warehouse.tables import Connection, transaction

SOURCES: dict[str, tuple[type[Source[Any]], type[Keeper[Any]]]] = {
    "yahoo": (Yahoo, PriceUpdates),
    "tiingo": (Tiingo, PriceUpdates),
    "fred": (Fred, SeriesUpdates),
}
LABEL = "Fetching"
FAILED = "fetch_failed"
# Replies written in one transaction, which is the most that a kill can lose.
BATCH = 50
_SLOW_SECONDS = 2


@dataclass
class Fetched:
    """The bars and values that were new or changed, and why each failed symbol failed."""

    bars_written: int = 0
    failed: dict[str, str] = field(default_factory=dict)


def fetch_prices(
    con: Connection,
    names: Sequence[str],
    run_id: int,
    settings: Sources,
    cache_dir: Path,
    *,
    first: Collection[str] = (),
    reload: Collection[str] = (),
    progress: Progress = silent,
    meanwhile: Callable[[Sequence[str]], None] | None = None,
) -> Fetched:
    """Fetch those of the symbols that have a source.

    One that cannot be reached fails its own symbols. Where all come from Yahoo, that raises `RunError`.

    Parameters
    ----------
    first
        Symbols that others depend on.
    reload
        Symbols whose whole history is taken as the source has it, whatever is stored.
    meanwhile
        Work to do on a batch of stored symbols while a slow source is asked for the rest. It waits for the `first`.
    """
    fetched = Fetched()
    by_source = symbols.fetched_by_source(con, names)
    only_yahoo = {*by_source, *symbols.fetched_by_source(con, symbols.tracked(con))} == {"yahoo"}
    awaited = {symbol for own in by_source.values() for symbol in own if symbol in first}
    for name, own in sorted(by_source.items(), key=lambda source: len(source[1])):
        source_type, keeper_type = SOURCES[name]
        keeper = keeper_type(con, own, first, reload)
        awaited -= set(own) - set(keeper.starts)
        if not (total := len(keeper.starts)):
            continue
        pacer = Pacer(getattr(settings, name))
        source = source_type(getattr(settings, name), cache_dir / name, pacer.take_turn)
        done = 0
        progress(LABEL, done, total)
        with closing(download_all(source, pacer, keeper)) as outcomes:
            while done < total:
                batch, began = {}, time.monotonic()
                for symbol, outcome in islice(outcomes, BATCH):
                    if (
                        only_yahoo
                        and isinstance(outcome, FetchError)
                        and outcome.trouble is Trouble.UNREACHED
                    ):
                        raise RunError(str(outcome))
                    batch[symbol] = outcome
                    done += 1
                    progress(LABEL, done, total)
                # If replies have piled up, storing them comes first.
                is_slow = done < total and time.monotonic() - began > _SLOW_SECONDS
                written, failed = _write(con, source.title, keeper, batch, run_id)
                fetched.bars_written += written
                fetched.failed |= failed
                awaited -= batch.keys()
                if meanwhile and is_slow and not awaited:
                    meanwhile(sorted(batch))
    fetched.failed = dict(sorted(fetched.failed.items()))
    return fetched


def _write(
    con: Connection, title: str, keeper: Keeper[Any], batch: Mapping[str, object], run_id: int
) -> tuple[int, dict[str, str]]:
    failed = {symbol: str(outcome) for symbol, outcome in batch.items() if isinstance(outcome, FetchError)}
    with transaction(con):
        written, distrusted = keeper.write({s: batch[s] for s in sorted(batch) if s not in failed}, run_id)
        failed |= {symbol: f"{title} {reason}" for symbol, reason in distrusted.items()}
        findings = {s: [Finding(None, FAILED, failed[s])] if s in failed else [] for s in batch}
        record_findings(con, findings, [FAILED], run_id)
    return written, failed
