import logging
import os
import sys
from unittest.mock import patch

import pytest

from flows.cli import app, main


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    """The one line with which a command is refused. It runs in this process, which spares a start-up."""
    monkeypatch.chdir(tmp_path)
    log = logging.getLogger("regimes")

    def refusal(arguments, **env):
        kept = {name: value for name, value in os.environ.items() if not name.startswith("REGIMES_")}
        with (
            patch.dict(os.environ, kept | env | {"REGIMES_HOME": str(tmp_path / "home")}, clear=True),
            patch.object(app, "options", app.Options()),
            patch.object(sys, "argv", ["regimes", *arguments.split()]),
            patch.multiple(log, handlers=[], propagate=log.propagate),
            pytest.raises(SystemExit, match=r"^2$"),
        ):
            main()
        [line] = capsys.readouterr().err.splitlines()
        return line

    level = log.level
    yield refusal
    log.setLevel(level)
