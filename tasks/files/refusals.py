"""What any file must be before it is read, and its name on every refusal."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from warehouse.errors import InputError


@contextmanager
def naming(source: Path | str) -> Iterator[None]:
    """Turn what goes wrong in reading into one line that starts with the file's name."""
    try:
        yield
    except (InputError, OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(" ".join(f"{source}: {cause}".splitlines())) from error


def check_file(path: Path, max_bytes: int) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise InputError("is a folder; name the files in it" if path.is_dir() else "is not a regular file")
    if size > max_bytes:
        raise InputError(f"is larger than the limit of {max_bytes >> 20:,} MB; split it into several files")
    if path.suffix.lower() in {".zip", ".7z", ".bz2", ".xz", ".zst", ".tar"}:
        raise InputError("is an archive; unpack it first")
