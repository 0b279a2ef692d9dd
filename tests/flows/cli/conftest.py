import pytest

from tests.commands import User


@pytest.fixture
def refusal(tmp_path):
    """The one line with which a command is refused."""

    def refusal(arguments, **env):
        [line] = User(tmp_path, **env).inline(*arguments.split(), exits=2).stderr.splitlines()
        return line

    return refusal
