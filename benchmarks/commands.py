"""Timing the `regimes` command from outside."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

PROGRAM = Path(sys.executable).with_name("regimes")


@dataclass(frozen=True)
class Cost:
    """Wall time, and the peak of the summed proportional memory of the command and all its children."""

    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def regimes(home: Path, *arguments: object, program: Path = PROGRAM, **env: str) -> Cost:
    command = [program, "--home", home, *map(str, arguments)]
    peak, ended = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not ended.wait(1):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))

    started = time.perf_counter()
    process = psutil.Popen(command, env=os.environ | env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    threading.Thread(target=watch).start()
    output = process.communicate()[0]
    ended.set()
    if process.returncode:
        raise SystemExit(output.decode())
    return Cost(time.perf_counter() - started, peak / 1e9)


@contextmanager
def serving(home: Path) -> Iterator[float]:
    """Keep `regimes serve` up. Gives the seconds from its being ready to the end of its catch-up run."""
    with subprocess.Popen([PROGRAM, "--home", home, "serve"], stdout=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stdout if line.startswith("Serving"))
            ready = time.perf_counter()
            next(line for line in process.stdout if " run completed" in line)
            yield time.perf_counter() - ready
        finally:
            process.terminate()
