"""Bringing symbols' prices up to date, and keeping each batch as it comes."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from tasks.prices import clock
from tasks.prices.actions import read_actions
from tasks.prices.calendars import load_calendar, spans
from tasks.prices.issues import Finding, record_findings
from tasks.prices.markets import record_markets, stored_calendars
from tasks.prices.quotes import NO_QUOTES, read_quotes
from tasks.prices.writing import write_updates
from tasks.progress import Progress, silent
from tasks.yahoo import client
from tasks.yahoo.client import FetchError, Reply
from tasks.yahoo.downloads import download_all
from tasks.yahoo.updates import Stored, update
from warehouse.tables import Connection, transaction

LABEL = "Fetching"
FAILED = "fetch_failed"
# Replies written in one transaction, which is the most that a kill can lose.
BATCH = 50
# Calendar days that are asked for again, before the newest bar or before a doubtful one.
OVERLAP_DAYS = 21
# How long Yahoo is asked again about a gap or a doubtful bar, in case it has been put right.
DOUBT_DAYS = 180


@dataclass
class Fetched:
    """The bars that were new or changed, and why each failed symbol failed."""

    bars_written: int = 0
    failed: dict[str, str] = field(default_factory=dict)


def fetch_prices(
    con: Connection, symbols: Sequence[str], run_id: int, cache_dir: Path, progress: Progress = silent
) -> Fetched:
    """Fetch `symbols`, which are in the `symbols` table. Raises `RunError` if Yahoo cannot be reached."""
    fetched = Fetched()
    if not symbols:
        return fetched
    client.prepare(cache_dir)
    recent = _recent(con, symbols)
    done = 0
    progress(LABEL, done, len(recent))
    with closing(download_all(recent)) as outcomes:
        while done < len(recent):
            batch = {}
            for symbol, outcome in islice(outcomes, BATCH):
                batch[symbol] = outcome
                done += 1
                progress(LABEL, done, len(recent))
            written, failed = _write(con, batch, recent, run_id)
            fetched.bars_written += written
            fetched.failed |= failed
    fetched.failed = dict(sorted(fetched.failed.items()))
    return fetched


def _recent(con: Connection, symbols: Sequence[str]) -> dict[str, Stored]:
    """The stored bars that the first request for each symbol is to overlap."""
    starts = dict(
        con.execute(
            """WITH newest AS (SELECT symbol, max(date) AS date FROM prices WHERE symbol IN ? GROUP BY symbol)
            SELECT newest.symbol, least(newest.date, min(issue.date)) - ?::INTEGER
            FROM newest LEFT JOIN data_issues AS issue
                ON issue.symbol = newest.symbol AND issue.date > newest.date - ?::INTEGER
            GROUP BY newest.symbol, newest.date""",
            [list(symbols), OVERLAP_DAYS, DOUBT_DAYS],
        ).fetchall()
    )
    quotes = read_quotes(con, list(starts), [np.datetime64(date) for date in starts.values()])
    actions = read_actions(con, symbols)
    return {symbol: Stored(quotes.get(symbol, NO_QUOTES), actions[symbol]) for symbol in symbols}


def _write(
    con: Connection, batch: Mapping[str, Reply | FetchError], recent: Mapping[str, Stored], run_id: int
) -> tuple[int, dict[str, str]]:
    failed = {symbol: str(outcome) for symbol, outcome in batch.items() if isinstance(outcome, FetchError)}
    replies = {symbol: outcome for symbol, outcome in sorted(batch.items()) if isinstance(outcome, Reply)}
    known = stored_calendars(con)
    names = {symbol: known.get(symbol, reply.calendar) for symbol, reply in replies.items()}
    needed = spans((names[s], np.append(reply.quotes.dates, clock.today())) for s, reply in replies.items())
    calendars = {name: load_calendar(con, name, *span) for name, span in needed.items()}
    whole = read_quotes(con, [symbol for symbol, reply in replies.items() if reply.whole and symbol in known])
    updates = {}
    for symbol, reply in replies.items():
        stored = Stored(whole.get(symbol, recent[symbol].quotes), recent[symbol].actions)
        try:
            updates[symbol] = update(stored, reply, calendars[names[symbol]])
        except FetchError as error:
            failed[symbol] = str(error)

    findings = {s: [Finding(None, FAILED, failed[s])] if s in failed else [] for s in batch}
    with transaction(con):
        record_markets(con, {s: (names[s], replies[s].currency) for s in updates if s not in known})
        record_findings(con, findings, [FAILED], run_id)
        return write_updates(con, updates, run_id), failed
