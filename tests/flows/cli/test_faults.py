"""Kills, dead workers, a second writer, no network and no room."""

import resource
import shutil
import subprocess
from contextlib import ExitStack
from functools import partial

import psutil
import pytest

from tests.commands import PROGRAM, User, have_ended, only_models, wait_for
from tests.data import sample_prices
from tests.warehouses import Warehouse, assert_same_rows, default_models, rows
from warehouse.home import Home
from warehouse.working import write_lock

PRICES = sample_prices(last=500)
QUICK = "history_years = 0\nworkers = 2\nreport = false\n" + only_models("hmm")
LONG_BACKFILL = ("backfill", "--from", "2018-01-01", "--refit", "daily")


@pytest.fixture(scope="module")
def undisturbed():
    warehouse = Warehouse(default_models("hmm"), A=PRICES)
    return warehouse.backfill(PRICES["date"][249], refit="daily").rows()


@pytest.fixture(scope="module")
def last_night(tmp_path_factory, prefect_env):
    """A home that has had one nightly, and has a new bar."""
    user = User(tmp_path_factory.mktemp("last_night"), **prefect_env).configure(QUICK)
    user.imports("A", PRICES[:-1])
    user.inline("run", "--no-fetch")
    user.imports("A", PRICES)
    return user.home


def workers(process):
    return [
        child for child in psutil.Process(process.pid).children() if "popen_loky" in " ".join(child.cmdline())
    ]


def test_after_a_kill_nothing_is_left_running_and_the_next_run_finishes(tmp_path, user, undisturbed, webhook):
    alone = User(tmp_path).configure(QUICK)  # with a temporary server of its own
    alone.imports("A", PRICES)
    published = (alone.home / "market.duckdb").read_bytes()
    with alone.starts(*LONG_BACKFILL) as backfill:
        wait_for(lambda: len(workers(backfill)) == 2)
        children = psutil.Process(backfill.pid).children(recursive=True)
        backfill.kill()
    wait_for(lambda: have_ended(children), 30)
    assert (alone.home / "market.duckdb").read_bytes() == published
    assert "Last backfill: killed" in alone.inline("status", exits=1).stdout

    user.env["REGIMES_NOTIFY"] = webhook.url
    user(*LONG_BACKFILL)
    [message] = webhook.messages
    assert message.endswith("was killed")
    assert user.query("SELECT status FROM runs ORDER BY run_id") == [
        ("completed",),
        ("killed",),
        ("completed",),
    ]
    with user.connect() as con:
        con.execute("SET TimeZone = 'UTC'")
        assert_same_rows(rows(con), undisturbed)


def test_a_dead_worker_costs_no_row(user, undisturbed):
    user.configure(QUICK).imports("A", PRICES)
    with user.starts(*LONG_BACKFILL) as backfill:
        wait_for(lambda: workers(backfill))[0].kill()
        assert user("sql", "SELECT count(*) AS n FROM prices", "--format", "csv").stdout == "n\n500\n"
        assert backfill.wait(300) == 0
        assert "A worker died" in backfill.output()
    with user.connect() as con:
        con.execute("SET TimeZone = 'UTC'")
        assert_same_rows(rows(con), undisturbed)


def test_writers_wait_their_turn_and_say_for_whom(user, last_night):
    shutil.copytree(last_night, user.home)
    backfill = ("backfill", "--from", "2018-09-04", "--to", "2018-09-07")
    with ExitStack() as running:
        with write_lock(Home(user.home), "a test"):
            writers = [
                running.enter_context(user.starts(*command)) for command in (["run"], ["run"], backfill)
            ]
            wait_for(lambda: all("Waiting for a test (process" in writer.output() for writer in writers))
        assert [writer.wait(300) for writer in writers] == [0, 0, 0]
    assert user.query("SELECT origin, count(*) FROM regimes GROUP BY ALL ORDER BY ALL") == [
        ("live", 2),
        ("replay", 4),
    ]


def test_a_run_with_no_room_to_write_fails_in_one_line_is_notified_and_the_next_finishes(
    user, last_night, webhook
):
    shutil.copytree(last_night, user.home)
    user.env["REGIMES_NOTIFY"] = webhook.url
    published = (user.home / "market.duckdb").read_bytes()

    for room, shown in ((0, "could not be recorded"), (len(published) // 2, "File too large")):
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
        failed = subprocess.run([PROGRAM, "run"], capture_output=True, preexec_fn=limit, **user.options())
        [line] = failed.stderr.splitlines()
        assert failed.returncode == 1
        assert "File too large" in line
        assert webhook.messages == [f"regimes run failed: {line.removeprefix('Error: ')}"]
        assert (user.home / "market.duckdb").read_bytes() == published
        first = user.inline("status", exits=1).stdout.splitlines()[0]
        assert first.startswith("Last run: failed")
        assert shown in first
        webhook.messages.clear()
    user.inline("run")
    assert user.query("SELECT count(*) FROM regimes") == [(2,)]


def test_a_prefect_server_that_is_down_is_named(user, yahoo, webhook):
    user.imports("A", PRICES)
    yahoo.go_offline()
    user.env |= {"PREFECT_API_URL": f"http://127.0.0.1:{yahoo.port}/api", "REGIMES_NOTIFY": webhook.url}
    [line] = user("run", exits=1).stderr.splitlines()
    assert "no Prefect server answers" in line
    assert webhook.messages == [f"regimes run failed: {line.removeprefix('Error: ')}"]
    assert "Last run: failed" in user.inline("status", exits=1).stdout
