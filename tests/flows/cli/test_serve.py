"""`regimes serve`, with its real server, scheduler and runner."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from tests.commands import User, have_ended, only_models, wait_for
from tests.data import sample_prices
from tests.yahoo.server import RATE_LIMIT

PRICES = sample_prices(last=300)
QUICK = "history_years = 0\nreport = false\n" + only_models("hmm")


def flow_runs(url, state="COMPLETED"):
    runs = httpx.post(f"{url}/flow_runs/filter", trust_env=False, timeout=60).json()
    return [run for run in runs if run["state_type"] == state]


def api_url(process):
    wait_for(lambda: "Ctrl-C stops" in process.output() or process.poll() is not None)
    return re.search(r"PREFECT_API_URL=(\S+)", process.output())[1]


def test_serve_catches_up_fires_on_schedule_takes_requests_and_stops_its_children(tmp_path, yahoo):
    # Six fields: the last one counts seconds, which spares the test a wait for the next minute.
    user = User(tmp_path).configure('schedule = "* * * * * */20"\n' + QUICK)
    listing = yahoo.list("A", PRICES[:-1])
    user("add", "A")
    with user.starts("serve") as serving:
        url = api_url(serving)
        assert url.startswith("http://127.0.0.1:")
        assert "<html" in httpx.get(url.removesuffix("api"), trust_env=False, follow_redirects=True).text
        elsewhere = httpx.get(f"{url}/health", headers={"Origin": "https://example.com"}, trust_env=False)
        assert "access-control-allow-origin" not in elsewhere.headers
        assert "already running" in user("serve", exits=2).stderr
        wait_for(lambda: any("catch-up" in run["tags"] for run in flow_runs(url)))

        listing.prices = PRICES
        wait_for(lambda: user.query("SELECT count(*) FROM regimes") == [(2,)])
        wait_for(lambda: any(run["auto_scheduled"] for run in flow_runs(url)))

        prefect = [Path(sys.executable).with_name("prefect"), "deployment", "run", "backfill/backfill"]
        options = user.options()
        options["env"] |= {"PREFECT_API_URL": url, "PREFECT_HOME": str(tmp_path / "prefect")}
        subprocess.run([*prefect, "-p", "start=2018-12-24", "-p", 'models=["hmm"]'], check=True, **options)
        wait_for(lambda: user.query("SELECT count(*) FROM regimes") == [(5,)])

        user("run", "--no-fetch")
        assert [run["parameters"]["fetch"] for run in flow_runs(url) if not run["deployment_id"]] == [False]
        assert not (user.home / "pipeline" / "temporary_server.log").exists()

        children = psutil.Process(serving.pid).children(recursive=True)
        serving.send_signal(signal.SIGTERM)
        assert serving.wait(90) == 0
        wait_for(lambda: have_ended(children), 20)
        assert "Traceback" not in serving.output()


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_serve_on_a_given_server_leaves_no_run_behind(user, yahoo, stop, code):
    user.configure(QUICK)
    yahoo.fail(RATE_LIMIT)  # so that the catch-up run is still going when serve is stopped
    user("add", "A")
    with user.starts("serve") as serving:
        wait_for(lambda: yahoo.requests)
        url = user.env["PREFECT_API_URL"]
        deployment = httpx.get(f"{url}/deployments/name/nightly/nightly", trust_env=False).json()
        [schedule] = [entry["schedule"] for entry in deployment["schedules"]]
        assert (schedule["cron"], schedule["timezone"]) == ("30 20 * * *", "America/New_York")
        children = psutil.Process(serving.pid).children(recursive=True)
        serving.send_signal(stop)
        assert serving.wait(90) == code
        wait_for(lambda: have_ended(children), 20)
    assert re.search("Last run: (killed|failed)", user("status", exits=1).stdout)


def test_a_schedule_that_is_no_cron_line_is_refused(user):
    [line] = user.configure('schedule = "at night"')("serve", exits=2).stderr.splitlines()
    assert "'at night' is not a cron line" in line
