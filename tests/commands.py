"""Running the `regimes` command as a user does."""

import logging
import os
import subprocess
import sys
import time
import warnings
from contextlib import chdir, contextmanager, nullcontext, redirect_stderr, redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import duckdb
import psutil
import pytest

from flows import cli
from flows.cli import app
from flows.edits import run_import
from models.registry import REGISTRY
from tasks.prices.importing import import_prices
from tasks.prices.incoming import PriceSeries
from warehouse.home import Home

PROGRAM = Path(sys.executable).with_name("regimes")
UNPACED = {"REGIMES_SOURCES__YAHOO__REQUESTS_PER_SECOND": "1000"}


def only_models(*names):
    """Settings that turn off all other models, to keep a test quick."""
    return "".join(f"[models.{name}]\nenabled = false\n" for name in REGISTRY if name not in names)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def have_ended(processes):
    def has_ended(process):
        with suppress(psutil.NoSuchProcess):
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(has_ended, processes))


class User:
    """Someone with a home, in a folder whose own modules have the same names as ours."""

    def __init__(self, folder, **env):
        self.folder, self.home, self.env = folder, folder / "home", env
        for name in ("flows", "tasks", "models", "warehouse"):
            (folder / f"{name}.py").write_text("raise SystemExit('the wrong module was imported')")

    def configure(self, text):
        self.home.mkdir(exist_ok=True)
        (self.home / "regimes.toml").write_text(text)
        return self

    def options(self):
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("REGIMES_", "PREFECT_"))
        }
        return {
            "cwd": self.folder,
            "env": inherited | {"REGIMES_HOME": str(self.home), **UNPACED, **self.env},
            "text": True,
        }

    def __call__(self, *arguments, exits=0, input=""):
        command = [PROGRAM, *map(str, arguments)]
        done = subprocess.run(command, input=input, capture_output=True, timeout=600, **self.options())
        assert done.returncode == exits, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def inline(self, *arguments, exits=0):
        """A command in this process, which saves the seconds that it takes to start."""
        out, err, log = StringIO(), StringIO(), logging.getLogger("regimes")
        with (
            patch.dict(os.environ, self.options()["env"], clear=True),
            patch.object(sys, "argv", ["regimes", *map(str, arguments)]),
            patch.multiple(log, handlers=[], propagate=True, level=log.level),
            patch.object(app, "options", app.Options()),
            patch.object(cli, "collect_garbage_seldom"),
            patch("signal.signal"),
            self._on_shared_server() if "PREFECT_API_URL" in self.env else nullcontext(),
            warnings.catch_warnings(),
            chdir(self.folder),
            redirect_stdout(out),
            redirect_stderr(err),
            pytest.raises(SystemExit) as end,
        ):
            cli.main()
        assert (end.value.code or 0) == exits, out.getvalue() + err.getvalue()
        return subprocess.CompletedProcess(arguments, exits, out.getvalue(), err.getvalue())

    @contextmanager
    def _on_shared_server(self):
        """Prefect reads its variables only when it is first imported."""
        from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

        from flows.prefect.server import deliver_logs

        settings = {one: self.env[one.name] for one in (PREFECT_API_URL, PREFECT_API_AUTH_STRING)}
        with temporary_settings(settings):
            try:
                yield
            finally:
                deliver_logs()

    @contextmanager
    def starts(self, *arguments):
        """A command in the background. `process.output()` gives what it has printed so far."""
        log = self.folder / f"output-{time.monotonic_ns()}.txt"
        with log.open("w") as output:
            process = subprocess.Popen(
                [PROGRAM, *map(str, arguments)], stdout=output, stderr=output, **self.options()
            )
        process.output = log.read_text
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    def imports(self, symbol, prices, calendar=None):
        """Store prices as `regimes import` does, without the seconds that it takes to start."""
        series = [PriceSeries(symbol, prices)]
        with patch.dict(os.environ, self.options()["env"], clear=True):
            run_import(
                Home(self.home), [symbol], lambda con, run: import_prices(con, series, run, calendar=calendar)
            )

    def connect(self):
        return duckdb.connect(self.home / "market.duckdb", read_only=True)

    def query(self, sql):
        with self.connect() as con:
            return con.execute(sql).fetchall()
