"""Bytes from a file, within the size limit."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .dataset import DataError

MAX_BYTES = 256 * 2**20
GZIP_START = b"\x1f\x8b"


def require_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(f"it is over the limit of {MAX_BYTES / 2**20:g} MiB, unpacked")


@contextmanager
def reading() -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or error  # without the path
        raise DataError(f"it is damaged or cannot be read ({cause})") from error


@reading()
def read_bytes(path: Path) -> bytes:
    """A file's contents. If they are gzipped, whatever its name, they are unpacked."""
    require_bytes(path.stat().st_size)
    contents = path.read_bytes()
    if contents.startswith(GZIP_START):
        contents = gzip.GzipFile(fileobj=io.BytesIO(contents)).read(MAX_BYTES + 1)
    require_bytes(len(contents))
    return contents
