"""Keeping a home's own Prefect server running. Prefect's temporary server would outlive a killed parent."""

import os
import socket
import subprocess
import sys
import threading
import time
from base64 import b64encode
from datetime import UTC, datetime
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from flows.prefect import app
from flows.prefect.database import database_file, database_url, set_aside
from warehouse.errors import RunError, describe
from warehouse.home import Home

_HOST = "127.0.0.1"
_USUAL_PORT = 4200
_START_SECONDS = 180


class ServerProcess:
    """Starts the server again if it ends, on a new database if that was why.

    The port is held from here throughout, so that nobody else can listen on it and be sent the secret.
    """

    def __init__(self, home: Home, secret: str, persistent: bool, port: int | None) -> None:
        self._home, self._secret = home, secret
        self._kind = "persistent" if persistent else "temporary"
        self._log_file = home.private / ("server.log" if persistent else "temporary_server.log")
        self._log_file.write_bytes(b"")
        self._listener = _listen(port, persistent)
        self.url = f"http://{_HOST}:{self._listener.getsockname()[1]}/api"
        self.started = datetime.now(UTC)
        self._failure: str | None = None
        self._settled, self._dismissed = threading.Event(), threading.Event()
        self._keeper = threading.Thread(target=self._keep, daemon=True)

    def start(self) -> None:
        defaults = {
            "PREFECT_UI_STATIC_DIRECTORY": str(self._home.private / "ui"),
            "PREFECT_UI_API_URL": "/api",
            # By Prefect's own default, any web page in the user's browser could call this server.
            "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": self.url.removesuffix("/api"),
            "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
        }
        fixed = {
            "PREFECT_SERVER_API_AUTH_STRING": self._secret,
            # It prunes, so it must never open a database of the user's.
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": database_url(self._home),
            "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",  # `app` does that itself
        }
        self._environment = defaults | dict(os.environ) | fixed
        self._keeper.start()

    def wait(self) -> None:
        self._settled.wait()
        if self._failure:
            raise RunError(self._failure)

    @property
    def is_starting(self) -> bool:
        return not self._settled.is_set()

    @property
    def is_up(self) -> bool:
        return self._settled.is_set() and not self._failure

    def stop(self) -> None:
        self._dismissed.set()
        self._keeper.join()

    def _keep(self) -> None:
        reason, rescued = f"see {self._log_file}", ""
        try:
            while not self._dismissed.is_set():
                had_database = database_file(self._home).exists()
                answered, code = self._run(rescued)
                rescued = ""
                if code == app.DAMAGED and (had_database or answered):
                    rescued = str(set_aside(self._home))
                elif not answered:
                    break
        except OSError as error:
            reason = describe(error)
        finally:
            self._listener.close()
            self._failure = f"the Prefect server did not start; {reason}"
            self._settled.set()

    def _run(self, rescued: str) -> tuple[bool, int]:
        """One life of the server: whether it ever answered, and its exit code."""
        descriptor = self._listener.fileno()
        with self._log_file.open("ab") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", app.__name__, str(os.getpid()), str(descriptor), self._kind, rescued],
                env=self._environment,
                pass_fds=[descriptor],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # so that Ctrl-C leaves it up until the flow has reported its end
            )
        answered, deadline = False, time.monotonic() + _START_SECONDS
        while process.poll() is None and not self._dismissed.wait(0.1 if answered else 0.01):
            if not answered:
                if answered := answers(self.url, self._secret, seconds=1):
                    self._settled.set()
                elif time.monotonic() > deadline:
                    break
        self._settled.clear()
        process.terminate()
        try:
            process.wait(5)
        except subprocess.TimeoutExpired:
            process.kill()
        return answered, process.wait()


def answers(url: str, secret: str, seconds: float) -> bool:
    """Whether a server of ours is up and takes this secret."""
    connection = HTTPConnection(urlsplit(url).netloc, timeout=seconds)
    try:
        credential = f"Basic {b64encode(secret.encode()).decode()}"
        connection.request("GET", "/api/version", headers={"Authorization": credential})
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


def is_taken(url: str) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, urlsplit(url).port)) == 0


def _listen(asked: int | None, persistent: bool) -> socket.socket:
    for port in [asked] if asked else [_USUAL_PORT, 0] if persistent else [0]:
        try:
            listener = socket.create_server((_HOST, port), backlog=1024)
        except OSError as error:
            reason = os.strerror(error.errno or 0).lower()
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise RunError(f"the Prefect server cannot use port {port} ({reason}); change the `port` setting")
