"""`regimes serve`, with its real server, scheduler and runner."""

import json
import os
import re
import signal
import subprocess
from base64 import b64encode
from contextlib import closing

import httpx
import psutil
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.commands import PROGRAM, User, have_ended, only_models, wait_for
from tests.data import sample_prices
from tests.flows.prefect.servers import Gateway, api_client, flow_runs, write_profile
from tests.yahoo.server import RATE_LIMIT

PRICES = sample_prices(last=300)
QUICK = "history_years = 0\nreport = false\n" + only_models("hmm")


def assert_guarded(url, secret):
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as stranger:
        assert stranger.post("/flow_runs/filter").status_code == 401
        assert stranger.post("/flow_runs/filter", auth=("regimes", "guess")).status_code == 401
        elsewhere = stranger.get("/health", headers={"Origin": "https://example.com"})
        assert "access-control-allow-origin" not in elsewhere.headers
    with api_client(url, secret) as api:
        for host, status in {"localhost:9999": 200, "127.0.0.1:9999": 200, "example.com": 400}.items():
            assert api.post("/flows/filter", headers={"Host": host}).status_code == status
    with connect(f"{url.replace('http', 'ws')}/events/out", subprotocols=["prefect"], proxy=None) as events:
        events.send(json.dumps({"type": "auth", "token": "regimes:guess"}))
        with pytest.raises(ConnectionClosed):
            events.recv(60)


def api_url(process):
    wait_for(lambda: "Ctrl-C stops" in process.output() or process.poll() is not None)
    return re.search(r"PREFECT_API_URL=(\S+)", process.output())[1]


def test_serve_catches_up_fires_on_schedule_takes_requests_and_stops_its_children(tmp_path, yahoo):
    # Six fields: the last one counts seconds, which spares the test a wait for the next minute.
    user = User(tmp_path).configure('schedule = "* * * * * */20"\n' + QUICK)
    listing = yahoo.list("A", PRICES[:-1])
    user.inline("add", "A")
    with user.starts("serve") as serving:
        url = api_url(serving)
        assert url.startswith("http://127.0.0.1:")
        assert "<html" in httpx.get(url.removesuffix("api"), trust_env=False, follow_redirects=True).text
        secret_file = user.home / "pipeline" / "prefect_secret"
        secret = secret_file.read_text().strip()
        assert_guarded(url, secret)
        api = api_client(url, secret)
        assert "already running" in user("serve", exits=2).stderr
        wait_for(lambda: any("catch-up" in run["tags"] for run in flow_runs(api, "COMPLETED")))

        listing.prices = PRICES
        wait_for(lambda: user.query("SELECT count(*) FROM regimes") == [(2,)])
        wait_for(lambda: any(run["auto_scheduled"] for run in flow_runs(api, "COMPLETED")))

        [line] = [line for line in serving.output().splitlines() if "prefect deployment run" in line]
        line = line.replace(
            "nightly/nightly", """backfill/backfill -p start=2018-12-24 -p 'models=["hmm"]'"""
        )
        options = user.options()
        options["env"]["PATH"] = f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(line, shell=True, check=True, **options)
        wait_for(lambda: user.query("SELECT count(*) FROM regimes") == [(5,)])

        user.env["PREFECT_API_URL"] = url  # without the secret
        user("run", "--no-fetch")
        assert [
            run["parameters"]["fetch"] for run in flow_runs(api, "COMPLETED") if not run["deployment_id"]
        ] == [False]
        assert not (user.home / "pipeline" / "temporary_server.log").exists()

        children = psutil.Process(serving.pid).children(recursive=True)
        assert secret not in str([each.info for each in psutil.process_iter(["cmdline"]) if each in children])
        api.close()
        serving.send_signal(signal.SIGTERM)
        assert serving.wait(90) == 0
        wait_for(lambda: have_ended(children), 20)
        assert "Traceback" not in serving.output()
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in written if secret.encode() in path.read_bytes()] == [secret_file]


def test_serve_rides_out_outages_of_the_profiles_server_and_retries(
    tmp_path, prefect_env, prefect_api, yahoo
):
    # That server has no scheduler, so every run there is one that `serve` asked for.
    user = User(tmp_path, HOME=str(tmp_path), PREFECT_CLIENT_MAX_RETRIES="0")
    user.configure('schedule = "* * * * * */8"\nretry_after_hours = [0.0003]\n' + QUICK)
    yahoo.list("A", PRICES)
    user.inline("add", "A")
    theirs = prefect_env["PREFECT_API_AUTH_STRING"]
    earlier = {run["id"] for run in flow_runs(prefect_api)}

    def completed(tag):
        return sum(
            tag in run["tags"] for run in flow_runs(prefect_api, "COMPLETED") if run["id"] not in earlier
        )

    with closing(Gateway(prefect_env["PREFECT_API_URL"])) as gateway:
        write_profile(tmp_path / ".prefect", PREFECT_API_URL=gateway.url, PREFECT_API_AUTH_STRING=theirs)
        gateway.is_open = False
        with user.starts("serve") as serving:
            wait_for(lambda: f"no Prefect server answers at {gateway.url}; trying again" in serving.output())
            gateway.is_open = True
            wait_for(lambda: completed("catch-up") and completed("retry"))

            told, caught_up = serving.output().count("the night is held up"), completed("catch-up")
            gateway.is_open = False
            wait_for(lambda: serving.output().count("the night is held up") > told)
            gateway.is_open = True
            wait_for(lambda: completed("catch-up") > caught_up)
            serving.terminate()
            assert serving.wait(90) == 0
        sent = set(re.findall(rb"(?i)authorization: (.*)\r", b"".join(gateway.received)))
    assert sent == {b"Basic " + b64encode(theirs.encode())}
    assert user.query("SELECT count(*) FROM regimes") == [(1,)]


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_serve_on_a_given_server_leaves_no_run_behind(user, prefect_api, yahoo, stop, code):
    user.configure(QUICK)
    yahoo.fail(RATE_LIMIT)  # so that the catch-up run is still going when serve is stopped
    user.inline("add", "A")
    with user.starts("serve") as serving:
        wait_for(lambda: yahoo.requests)
        deployment = prefect_api.get("/deployments/name/nightly/nightly").json()
        [schedule] = [entry["schedule"] for entry in deployment["schedules"]]
        assert (schedule["cron"], schedule["timezone"]) == ("30 20 * * *", "America/New_York")
        children = psutil.Process(serving.pid).children(recursive=True)
        serving.send_signal(stop)
        assert serving.wait(90) == code
        wait_for(lambda: have_ended(children), 20)
    assert re.search("Last run: (killed|failed)", user.inline("status", exits=1).stdout)


def test_a_wrong_password_stops_serve(user):
    user.env["PREFECT_API_AUTH_STRING"] = "someone:else"
    [line] = user("serve", exits=1).stderr.splitlines()
    assert "refuses this user" in line


def test_a_schedule_that_is_no_cron_line_is_refused(user):
    [line] = user.configure('schedule = "at night"')("serve", exits=2).stderr.splitlines()
    assert "'at night' is not a cron line" in line
