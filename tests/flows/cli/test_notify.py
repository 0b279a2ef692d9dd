"""Notifications, delivered to a webhook on loopback."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pandas as pd

from tests.commands import only_models
from tests.data import sample_prices
from warehouse import state_files
from warehouse.home import Home

PRICES = sample_prices(last=300)
QUICK = "history_years = 0\nreport = false\n" + only_models("hmm")


def test_deliveries_that_fail_show_in_status_and_are_made_up_without_leaking_a_url(user, yahoo, webhook):
    user.configure(f'notify = "{webhook.url}"\nheartbeat = "{webhook.heartbeat}"\n' + QUICK)
    yahoo.list("A", PRICES)
    webhook.status = 500
    refused = user("run", "A", "--verbose")
    assert "The notification was not sent" in refused.stderr
    assert webhook.secret not in refused.stdout + refused.stderr
    status = user.inline("status", exits=1).stdout
    assert "Not delivered: the notification" in status
    assert "Not delivered: the heartbeat" in status

    webhook.status = 200
    user.inline("run", "A", "GONE", exits=3)
    user.inline("run", "A")
    [message] = webhook.messages
    assert [line.split(": ")[0] for line in message.splitlines()] == ["GONE", "A"]
    assert "A: stale: no bar since 2018-12-31" in message
    assert webhook.beats == 1  # the second run left a tracked symbol out
    assert "Not delivered" not in user.inline("status", exits=1).stdout
    stored = [path for path in user.home.rglob("*") if path.is_file() and path.name != "regimes.toml"]
    assert not [path for path in stored if webhook.secret.encode() in path.read_bytes()]


def test_a_healthy_home_is_quiet_until_something_breaks(user, webhook):
    user.env |= {"REGIMES_NOTIFY": webhook.url, "REGIMES_HEARTBEAT": webhook.heartbeat}
    home, yesterday = Home(user.home), datetime.now(UTC).date() - timedelta(days=1)
    calm = sample_prices(last=700)[:300].assign(date=pd.date_range(end=yesterday, periods=300))
    user.configure(QUICK).imports("A", calm, calendar="24/7")
    user.inline("run")
    user.inline("status")
    assert (webhook.messages, webhook.beats) == ([], 1)

    for file in (home.published, home.working):
        file.chmod(0o644)
        file.write_bytes(file.read_bytes()[:20_000])
        if file == home.published:
            assert "market.duckdb is damaged" in user.inline("status", exits=1).stderr
        mending = user.inline("run") if file == home.published else user.inline("add", "A")
        assert mending.stderr.startswith(f"{file.name} was damaged")
        assert webhook.messages.pop() == mending.stderr.strip()
    assert user.inline("status").stdout.count("Repaired, ") == 2
    assert (webhook.messages, webhook.beats) == ([], 2)

    webhook.status = 500
    user.inline("notify", exits=1)
    user.inline("status", exits=1)
    webhook.status = 200
    user.inline("notify")
    assert "test message" in webhook.messages.pop()

    state_files.write(home, "nights", {"A": (datetime.now(UTC) - timedelta(hours=28)).isoformat()})
    assert user.inline("status", exits=1).stdout.splitlines()[-1].startswith("Overdue: a nightly was due at")

    user.configure("workers = two")("run", exits=2)
    assert "regimes.toml" in webhook.messages.pop()
    assert "Last run: failed" in user.configure(QUICK).inline("status", exits=1).stdout


def test_a_run_without_network_says_so_and_tells_a_prefect_block(user, yahoo, webhook):
    save = f"""
from prefect.blocks.notifications import CustomWebhookNotificationBlock as Block
Block(name="hook", url="{webhook.heartbeat}", json_data={{"message": "{{{{body}}}}"}}).save("hook", overwrite=True)
"""
    subprocess.run([sys.executable, "-P", "-c", save], check=True, **user.options())
    user.configure('notify = "custom-webhook/hook"')
    yahoo.go_offline()
    [line] = user("run", "A", exits=1).stderr.splitlines()
    assert "network" in line
    assert webhook.messages == [f"regimes run failed: {line.removeprefix('Error: ')}"]
    status = user.inline("status", exits=1).stdout
    assert "Last run: failed" in status
    assert "Nothing has been published yet" in status
