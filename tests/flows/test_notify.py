"""Notifications, delivered to a webhook on loopback."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.commands import only_models
from tests.data import sample_prices
from tests.warehouses import Warehouse, default_models

PRICES = sample_prices(last=1500)
SECRET = "s3cr3t-t0ken"


@pytest.fixture
def webhook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if server.status == 200:
                server.messages.append(body["message"])
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.status = [], 200
        server.address = f"127.0.0.1:{server.server_port}/{SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def a_change():
    """The position of a bar on which a nightly sees the regime change, and the line that tells of it."""
    replay = (
        Warehouse(default_models("hmm"), A=PRICES).backfill(PRICES["date"][1420], refit="daily").evaluate()
    )
    [(day, old, new)] = replay.query(
        "SELECT date, from_regime, to_regime FROM regime_changes ORDER BY date DESC LIMIT 1"
    )
    return PRICES["date"].searchsorted(str(day)), f"A went from {old} to {new} on {day}"


def test_news_is_sent_once_and_survives_a_failed_delivery_without_leaking_the_url(user, yahoo, webhook):
    at, change = a_change()
    user.configure(
        f'history_years = 3\nreport = false\nnotify = "json://{webhook.address}"\n' + only_models("hmm")
    )
    listing = yahoo.list("A", PRICES[: at - 1])
    user("run", "A")
    assert user.query("SELECT count(*) > 0 FROM regime_changes") == [(True,)]
    assert webhook.messages == []

    listing.prices, webhook.status = PRICES[: at + 2], 500
    refused = user("run", "--verbose")
    assert "The notification was not sent" in refused.stderr
    assert SECRET not in refused.stdout + refused.stderr

    webhook.status = 200
    for _ in range(2):
        user("run", "A", "GONE", exits=3)
    [message] = webhook.messages
    assert message.splitlines()[0] == change
    assert message.splitlines()[1].startswith("GONE: ")
    stored = [path for path in user.home.rglob("*") if path.is_file() and path.name != "regimes.toml"]
    assert not [path for path in stored if SECRET.encode() in path.read_bytes()]


def test_a_run_without_network_says_so_and_tells_a_prefect_block(user, yahoo, webhook):
    save = f"""
from prefect.blocks.notifications import CustomWebhookNotificationBlock as Block
Block(name="hook", url="http://{webhook.address}", json_data={{"message": "{{{{body}}}}"}}).save("hook", overwrite=True)
"""
    subprocess.run([sys.executable, "-P", "-c", save], check=True, **user.options())
    user.configure('notify = "custom-webhook/hook"')
    yahoo.go_offline()
    [line] = user("run", "A", exits=1).stderr.splitlines()
    assert "network" in line
    assert webhook.messages == [f"regimes run failed: {line.removeprefix('Error: ')}"]
    status = user("status", exits=1).stdout
    assert "Last run: failed" in status
    assert "Nothing has been published yet" in status
