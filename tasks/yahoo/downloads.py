"""Asking for many symbols: a few at a time, and in further rounds for those that failed."""

import time
from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed

import numpy as np

from tasks.yahoo import client
from tasks.yahoo.client import FetchError, Reply, Trouble
from tasks.yahoo.pacing import Pacer
from tasks.yahoo.updates import Stored, needs_reload
from warehouse.errors import RunError

THREADS = 4
# Seconds before each further round.
RETRY_DELAYS = (0.5, 1.5, 4.0)
# Rounds in all, for the troubles that deserve fewer.
ROUNDS = {Trouble.UNKNOWN_SYMBOL: 1, Trouble.NO_PRICES: 3}


def download_all(stored: Mapping[str, Stored]) -> Generator[tuple[str, Reply | FetchError]]:
    """Give each symbol once, as soon as its reply is in or its last try has failed."""
    pacer = Pacer()
    waiting = list(stored)
    pool = ThreadPoolExecutor(THREADS, thread_name_prefix="yahoo")
    try:
        for attempt, delay in enumerate((0.0, *RETRY_DELAYS), start=1):
            if not waiting:
                break
            time.sleep(0 if pacer.gave_up else delay)
            client.forget_replies()
            symbols = {pool.submit(_download, symbol, stored[symbol], pacer): symbol for symbol in waiting}
            waiting = []
            for future in as_completed(symbols):
                symbol, outcome = symbols.pop(future), future.result()
                if isinstance(outcome, Reply):
                    yield symbol, outcome
                elif attempt < ROUNDS.get(outcome.trouble, len(RETRY_DELAYS) + 1):
                    waiting.append(symbol)
                elif pacer.heard or outcome.trouble is not Trouble.NO_REPLY:
                    yield symbol, outcome
                else:
                    raise RunError(f"cannot reach Yahoo: {outcome}; check the network")
    finally:
        pacer.give_up(FetchError(Trouble.NO_REPLY, "the run was stopped"))
        pool.shutdown(cancel_futures=True)


def _download(symbol: str, stored: Stored, pacer: Pacer) -> Reply | FetchError:
    def ask(start: np.datetime64 | None) -> Reply:
        asked_at = pacer.wait()
        try:
            reply = client.download(symbol, start)
        except FetchError as error:
            pacer.failed(error, asked_at)
            raise
        pacer.succeeded()
        return reply

    try:
        client.check_symbol(symbol)
        if len(stored.quotes) and not needs_reload(stored, reply := ask(stored.quotes.dates[0])):
            return reply
        return ask(None)
    except FetchError as error:
        return error
