"""Wrong input gets one line that names the cause, exit 2, and changes nothing."""

import pytest

from tests.commands import User


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("backfill A --from 2020-01-01 --model hmmm", "unknown model 'hmmm'"),
        ("backfill A --from 2020-02-01 --to 2020-01-01", "reversed"),
        ("backfill A --from 01/02/2020", "not a date"),
        ("backfill A --from 2020-01-01 --refit hourly", "hourly"),
        ("backfill A", "--from"),
        ("import nothing.csv", "nothing.csv"),
        ("run", "no symbols are tracked"),
        ("run A --no-fetch", "no prices are stored for A"),
        ("run AAPL,MSFT", "spaces"),
        ("remove A", "not in the warehouse: A"),
        ("add", "name some symbols"),
        ("sql --file nothing.sql", "nothing.sql"),
        ("status", "no warehouse"),
        ("notify", "no target"),
        ("frobnicate", "frobnicate"),
    ],
)
def test_wrong_input_is_refused_in_one_line(tmp_path, yahoo, refusal, arguments, cause):
    assert cause in refusal(arguments)
    assert not (tmp_path / "home").exists()


def test_a_wrong_setting_stops_a_run_before_it_starts(tmp_path, yahoo):
    user = User(tmp_path).configure("history_yeras = 3")
    [line] = user("run", "A", exits=2).stderr.splitlines()
    assert "regimes.toml" in line
    assert "unknown key 'history_yeras'; did you mean history_years?" in line
    assert [path.name for path in user.home.iterdir()] == ["regimes.toml"]


def test_slips_of_the_hand_and_the_demo_notify_nobody(refusal, yahoo, webhook):
    for arguments in ("run A --no-fetch", "--demo run", "--demo notify"):
        refusal(arguments, REGIMES_NOTIFY=webhook.url)
    assert webhook.messages == []
