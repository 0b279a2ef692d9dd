"""Finding or starting the Prefect server that a flow reports to."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from flows.prefect.database import database_file
from flows.prefect.process import ServerProcess, answers, is_taken
from flows.prefect.profile import USERS_DATABASE, users_database, users_settings
from flows.prefect.proxies import bypass_for_loopback
from flows.prefect.secret import ensure_secret, read_secret
from warehouse import state_files
from warehouse.errors import RunError, describe
from warehouse.home import Home

if TYPE_CHECKING:
    from prefect import Flow

Result = TypeVar("Result")


@dataclass(frozen=True)
class Server:
    """The server that Prefect's clients now use, and its process if this one started it."""

    home: Home
    process: ServerProcess | None = None

    @property
    def is_starting(self) -> bool:
        return self.process is not None and self.process.is_starting

    def wait(self) -> None:
        """Return once it answers. Import Prefect first: that overlaps with the server's start."""
        if self.process:
            self.process.wait()
            return
        from flows.prefect.client import check_server

        check_server()

    def run(self, flow: Flow[..., Result], **parameters: Any) -> Result:
        """Call a flow; and again if our database was replaced under it, which loses Prefect's record of it."""
        from flows.prefect.crashes import mark_crashed, traced

        database = self._database_identity()
        mark_crashed(self)
        try:
            return traced(flow)(**parameters)
        except Exception:
            if self._database_identity() == database:
                raise
        self.wait()
        return traced(flow)(**parameters)

    def _database_identity(self) -> int | None:
        with suppress(OSError):
            return database_file(self.home).stat().st_ino
        return None


@contextmanager
def prefect_server(
    home: Home, *, persistent: bool = False, port: int | None = None, offline: bool = False
) -> Iterator[Server]:
    """Use the server in the user's Prefect settings, unless `offline`; else that of a running
    `regimes serve`; else a new one on loopback.

    Enter this before Prefect is imported, since that is when it reads its environment.
    """
    os.environ["REGIMES_HOME"] = str(home.root)
    os.environ["PYTHONSAFEPATH"] = "1"  # a models.py in the current folder must not shadow ours in a child
    bypass_for_loopback()
    try:
        process = _choose(home, persistent, port, offline)
    except OSError as error:
        raise RunError(f"the Prefect server did not start; {describe(error)}") from error
    try:
        yield Server(home, process)
    finally:
        if process:
            try:
                if process.is_up and "prefect" in sys.modules:
                    deliver_logs()
            finally:
                process.stop()


def _choose(home: Home, persistent: bool, port: int | None, offline: bool) -> ServerProcess | None:
    settings = users_settings()
    given = None if offline else settings.get("PREFECT_API_URL")
    if given and not _is_ours(home, given):
        if (secret := read_secret(home)) and settings.get("PREFECT_API_AUTH_STRING", "").strip() == secret:
            os.environ["PREFECT_API_AUTH_STRING"] = ""  # left over from using the `prefect` command on ours
        return None
    home.prepare()
    folder = database_file(home).parent
    folder.mkdir(mode=0o700, exist_ok=True)
    secret = ensure_secret(home)
    # Nothing that is meant for another server may reach this one.
    os.environ.pop("PREFECT_PROFILE", None)
    os.environ.update(
        {USERS_DATABASE: users_database(settings)},
        PREFECT_HOME=str(folder),
        PREFECT_PROFILES_PATH=str(folder / "profiles.toml"),
        PREFECT_API_AUTH_STRING=secret,
        PREFECT_API_KEY="",
        PREFECT_CLIENT_CUSTOM_HEADERS="{}",
    )
    serving = state_files.read(home, "serve")
    if not persistent and state_files.is_alive(serving) and answers(serving["url"], secret, seconds=30):
        os.environ["PREFECT_API_URL"] = serving["url"]
        return None
    process = ServerProcess(home, secret, persistent, port)
    os.environ["PREFECT_API_URL"] = process.url
    process.start()
    return process


def _is_ours(home: Home, given: str) -> bool:
    """Users put the address that `serve` prints into their shell or profile, where it outlasts the server."""
    serving = state_files.read(home, "serve")
    if given.rstrip("/").replace("//localhost:", "//127.0.0.1:") != serving.get("url"):
        return False
    if state_files.is_alive(serving) or not is_taken(serving["url"]):
        return True
    state_files.write(home, "serve", {})  # another server has that address now, even when it is down
    return False


def deliver_logs() -> None:
    """Prefect would do this at exit, and retry for over a minute against a server that has gone."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (APILogWorker, EventsWorker):
        worker.drain_all(timeout=10)
