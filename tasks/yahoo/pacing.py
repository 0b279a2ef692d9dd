"""How fast to ask, when to pause and when to give up, decided once for all threads."""

import threading
import time

from tasks.yahoo.client import FetchError, Trouble

# Seconds between the starts of two requests. Each pause widens it, and each success narrows it again.
SHORTEST_INTERVAL = 0.02
LONGEST_INTERVAL = 1.0
# Pauses double from this many seconds. After the last with no success between them, the rest is given up.
FIRST_PAUSE = 2.0
PAUSES = 4
# This many faults in a row are Yahoo's, and no longer the symbols'.
FAULTS_BEFORE_PAUSE = 12
# With no word from Yahoo after this many seconds, there is no network.
PATIENCE = 33.0


class Pacer:
    """Spaces requests out, and backs off from a rate limit or an outage.

    Attributes
    ----------
    heard
        Whether Yahoo has answered at all, if only with an error.
    gave_up
        The error after which no more requests are made.
    """

    def __init__(self) -> None:
        self.heard = False
        self.gave_up: FetchError | None = None
        self._changed = threading.Condition()
        self._started = self._next_turn = self._paused_at = time.monotonic()
        self._interval = SHORTEST_INTERVAL
        self._faults = self._pauses = 0

    def wait(self) -> float:
        """Block until a request may start, and give the time. Raises `FetchError` once given up."""
        with self._changed:
            while not self.gave_up and (delay := self._next_turn - time.monotonic()) > 0:
                self._changed.wait(delay)
            if self.gave_up:
                raise FetchError(self.gave_up.trouble, str(self.gave_up))
            now = time.monotonic()
            # Until Yahoo is heard, one request goes alone: yfinance would queue their time-outs end to end.
            self._next_turn = now + (self._interval if self.heard else 2 * PATIENCE)
            return now

    def succeeded(self) -> None:
        with self._changed:
            self._returned(answered=True)
            self._faults = self._pauses = 0
            self._interval = max(self._interval * 0.98, SHORTEST_INTERVAL)

    def failed(self, error: FetchError, asked_at: float) -> None:
        with self._changed:
            now = time.monotonic()
            self._returned(answered=error.trouble is not Trouble.NO_REPLY)
            if not self.heard and now - self._started > PATIENCE:
                self.give_up(error)
            # A request that set out before the last pause tells us nothing new.
            if error.trouble in (Trouble.UNKNOWN_SYMBOL, Trouble.NO_PRICES) or asked_at < self._paused_at:
                return
            self._faults += 1
            if error.trouble is not Trouble.RATE_LIMIT and self._faults < FAULTS_BEFORE_PAUSE:
                return
            if self._pauses == PAUSES or not self.heard:
                self.give_up(error)
            self._paused_at, self._next_turn = now, now + FIRST_PAUSE * 2**self._pauses
            self._faults, self._pauses = 0, self._pauses + 1
            self._interval = min(self._interval * 3, LONGEST_INTERVAL)

    def give_up(self, error: FetchError) -> None:
        with self._changed:
            self.gave_up = error
            self._changed.notify_all()

    def _returned(self, answered: bool) -> None:
        if not self.heard:
            self.heard, self._next_turn = answered, time.monotonic() + self._interval
            self._changed.notify_all()
