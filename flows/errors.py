"""How a flow ends when it has published, but not for every symbol."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tasks.runs import Run


class SomeSymbolsFailed(Exception):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.run = run

    def __str__(self) -> str:
        return f"published, but {self.run.message}"
