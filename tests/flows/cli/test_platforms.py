"""Windows, as far as it can be played here."""

import sys

import pytest

from tests.commands import User


@pytest.mark.parametrize(
    "command", ["demo", "run A", "backfill A --from 2020-01-01", "import a.csv", "add A", "remove A", "serve"]
)
def test_on_native_windows_a_command_that_writes_points_to_wsl(tmp_path, monkeypatch, refusal, command):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        assert "WSL" in refusal(command)
    assert not (tmp_path / "home").exists()


def test_tables_and_users_text_are_printed_in_a_narrow_encoding(tmp_path):
    user = User(tmp_path, PYTHONIOENCODING="cp1252")
    assert "\\u65e5" in user("add", "日").stdout
    assert "| \\u65e5" in user("sql", "SELECT symbol FROM symbols").stdout
    assert "Stale: \\u65e5" in user("status", exits=1).stdout
