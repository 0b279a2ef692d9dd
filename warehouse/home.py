"""Where everything lives."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path


@dataclass(frozen=True)
class Home:
    """A folder with one warehouse. Users touch its top level; `pipeline/` is the pipeline's own."""

    root: Path

    @classmethod
    def find(cls, given: Path | None = None) -> "Home":
        root = given or os.environ.get("REGIMES_HOME") or user_data_path("regime-warehouse", appauthor=False)
        return cls(Path(root).expanduser().resolve())

    @property
    def published(self) -> Path:
        return self.root / "market.duckdb"

    @property
    def settings(self) -> Path:
        return self.root / "regimes.toml"

    @property
    def report(self) -> Path:
        return self.root / "report"

    @property
    def rescued(self) -> Path:
        return self.root / "rescued"

    @property
    def demo(self) -> "Home":
        return Home(self.root / "demo")

    @property
    def private(self) -> Path:
        return self.root / "pipeline"

    @property
    def working(self) -> Path:
        return self.private / "working.duckdb"

    @property
    def has_warehouse(self) -> bool:
        return self.working.exists() or self.published.exists()

    @contextmanager
    def draft(self, name: str) -> Iterator[Path]:
        """Where to make a database that is then renamed into place. Nothing of it stays if that fails."""

        def clear() -> None:
            for leftover in self.private.glob(f"{name}.duckdb*"):
                if leftover.is_file():
                    leftover.unlink()

        clear()
        try:
            yield self.private / f"{name}.duckdb"
        finally:
            clear()
