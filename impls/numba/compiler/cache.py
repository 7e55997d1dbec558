"""Keeps compiled code on disk, and never serves it stale or damaged."""

import hashlib
import pickle
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

from impls import Function
from impls.numba.compiler.decorators import SeparateLibrary


def keep_on_disk(dispatcher: Any, source: bytes) -> None:
    """`source` stands for all the code that it calls. Numba's own stamp covers one file."""
    with suppress(RuntimeError):  # no folder is writable
        dispatcher._cache = _Cache(dispatcher.py_func, source)


def stamp_of(*folders: Path) -> bytes:
    files = (path for folder in folders for path in sorted(folder.rglob("*.py")))
    versions = f"{numba.__version__} {sys.version} {numba.config.BOUNDSCHECK}".encode()
    return hashlib.sha256(b"".join([versions, *map(Path.read_bytes, files)])).digest()


class _WithCallees(caching.CompileResultCacheImpl):
    """Saves the code that was compiled once with each function that needs it."""

    def reduce(self, compiled: Any) -> Any:
        callees = dict.fromkeys(_separate_below(compiled.library))
        return [each.serialize_using_object_code() for each in callees], super().reduce(compiled)

    def rebuild(self, context: Any, payload: Any) -> Any:
        callees, function = payload
        for callee in callees:
            context.codegen().unserialize_library(callee)
        return super().rebuild(context, function)


def _separate_below(library: Any) -> Iterator[SeparateLibrary]:
    """Callees come before their callers."""
    for callee in dict.fromkeys(library._linking_libraries):
        yield from _separate_below(callee)
        if isinstance(callee, SeparateLibrary):
            yield callee


class _Cache(caching.FunctionCache):
    """One file for each signature and CPU, with no index for concurrent processes to mix up.

    It opens with a digest of the source and its own contents, so an edit or damage is a miss.
    """

    _impl_class = _WithCallees

    def __init__(self, function: Function, source: bytes) -> None:
        super().__init__(function)
        self._source = source

    def _load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            digest, _, payload = (
                self._file(signature, context.codegen()).read_bytes().partition(b" ")
            )
            if digest == self._digest(payload):
                return self._impl.rebuild(context, pickle.loads(payload))
        return None

    def _save_overload(self, signature: Any, compiled: Any) -> None:
        if self._impl.check_cachable(compiled):
            payload = serialize.dumps(self._impl.reduce(compiled))
            with suppress(OSError), tempfile.TemporaryDirectory(dir=self.cache_path) as folder:
                draft = Path(folder, "draft")
                draft.write_bytes(self._digest(payload) + b" " + payload)
                draft.replace(self._file(signature, compiled.codegen))

    def _file(self, signature: Any, codegen: Any) -> Path:
        key = hashlib.sha256(f"{signature} {codegen.magic_tuple()}".encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._impl.filename_base}.{key}.nbc")

    def _digest(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._source + payload).hexdigest().encode()
