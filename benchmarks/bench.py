"""What the scenarios of `benchmarks.nightly` work with: files of prices, homes, and the programs to time."""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pandas as pd

from benchmarks.universe import resampled

Figures = Iterator[tuple[str, object]]


@dataclass(frozen=True)
class Bench:
    """`programs` are `regimes` commands by name: this one first, and then any to time beside it."""

    prices: Path
    folder: Path
    programs: Mapping[str, Path]

    def files(self, count: int, held_back: int = 0) -> tuple[list[Path], list[Path]]:
        """A CSV file a symbol, and for each bar that is held back from them, a file of all symbols that adds it."""
        folder = self.folder / "files"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        histories, tails = [], []
        for bars in resampled(self.prices, count):
            histories.append(folder / f"{bars['symbol'][0]}.csv")
            duckdb.from_df(bars[: len(bars) - held_back]).project(
                "date::DATE AS date, * EXCLUDE (date, symbol)"
            ).to_csv(str(histories[-1]))
            tails.append(bars.tail(held_back + 5))
        nights = [folder / f"night{night}.parquet" for night in range(held_back)]
        for night, path in enumerate(nights):
            pd.concat(tail[: 6 + night] for tail in tails).to_parquet(path, index=False)
        return histories, nights

    def home(self, name: str) -> Path:
        shutil.rmtree(self.folder / name, ignore_errors=True)
        return self.folder / name
