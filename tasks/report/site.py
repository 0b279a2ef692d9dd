"""The report's folder, which may also hold a user's files.

Each file of ours begins with a comment that names the file itself, so a user's copy of a page is theirs.
"""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import psutil

from warehouse.errors import InputError

_FOLDERS = ("assets", "symbols", "portfolios")
_DRAFT = ".regimes-draft-"


@dataclass(frozen=True)
class Site:
    """Files are named by their path from `root`, with forward slashes."""

    root: Path
    version: str

    def claim(self, names: Collection[str]) -> set[str]:
        """Make sure that these files may be written, and give those that this version wrote."""
        versions = {name: self._version_of(name) for name in names if os.path.lexists(self.root / name)}
        if foreign := [name for name, version in versions.items() if version is None]:
            raise InputError(
                f"{self.root / foreign[0]} is not the report's own file; move it, or choose another folder"
            )
        try:
            for folder in _FOLDERS:
                (self.root / folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write the report in {self.root}: {error}") from error
        return {name for name, version in versions.items() if version == self.version}

    def write(self, name: str, text: str) -> None:
        """Replace a file at once, so that a browser never reads half of it."""
        path = self.root / name
        opening, closing = _comment(name)
        draft = path.with_name(f"{_DRAFT}{os.getpid()}")
        try:
            draft.write_bytes(f"{opening}{self.version}{closing}\n{text}".encode())
            draft.replace(path)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise

    def remove_all_but(self, names: Collection[str]) -> None:
        """Remove our other pages and assets, and the drafts of writers that were killed."""
        found = {f"{folder}/{path.name}" for folder in _FOLDERS for path in (self.root / folder).iterdir()}
        for name in found.difference(names):
            if self._version_of(name):
                (self.root / name).unlink(missing_ok=True)
        for folder in (".", *_FOLDERS):
            for draft in (self.root / folder).glob(f"{_DRAFT}*"):
                writer = draft.name.removeprefix(_DRAFT)
                if writer.isdecimal() and not psutil.pid_exists(int(writer)):
                    draft.unlink(missing_ok=True)

    def _version_of(self, name: str) -> str | None:
        """None for anything that is not a file of ours."""
        opening = _comment(name)[0].encode()
        try:
            with (self.root / name).open("rb") as file:
                if file.read(len(opening)) == opening:
                    return file.read(len(self.version)).decode(errors="replace")
        except OSError:
            pass
        return None


def _comment(name: str) -> tuple[str, str]:
    """What stands before and after the version on a file's first line."""
    opening, closing = ("<!--", "-->") if name.endswith(".html") else ("/*", "*/")
    return f"{opening} regime-warehouse report: {name}, version ", f" {closing}"
