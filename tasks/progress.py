"""How a long step tells its caller how far it has come."""

from collections.abc import Callable

# Called with what is being done, the units done and the units in all.
Progress = Callable[[str, int, int], None]


def silent(label: str, done: int, total: int) -> None:
    """Report nothing."""
