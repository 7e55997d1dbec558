"""Keeps compiled code on disk, and never serves it stale."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numba.core import caching

from impls import contracts
from impls.numba.compiler import ApartLibrary, Function


def stamp_of(*folders: Path) -> str:
    files = (path for folder in folders for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


SOURCE_STAMP = stamp_of(Path(__file__).parent, Path(contracts.__file__).parent)


class _WithCallees(caching.CompileResultCacheImpl):
    """Saves the code that was compiled apart with the function that needs it."""

    def reduce(self, compiled: Any) -> Any:
        callees = dict.fromkeys(_apart_below(compiled.library))
        return [each.serialize_using_object_code() for each in callees], super().reduce(compiled)

    def rebuild(self, context: Any, payload: Any) -> Any:
        callees, function = payload
        for callee in callees:
            context.codegen().unserialize_library(callee)
        return super().rebuild(context, function)


def _apart_below(library: Any) -> Iterator[ApartLibrary]:
    """Callees come before their callers."""
    for callee in dict.fromkeys(library._linking_libraries):
        yield from _apart_below(callee)
        if isinstance(callee, ApartLibrary):
            yield callee


class StampedCache(caching.FunctionCache):
    """Numba's own stamp covers one file, and would miss an edit to a callee or to the options.

    Each dtype has its own index, so that processes which compile at once cannot mix their entries.
    """

    _impl_class = _WithCallees

    def __init__(self, function: Function, dtype: str, stamp: str = SOURCE_STAMP) -> None:
        super().__init__(function)
        name = f"{self._impl.filename_base}.{dtype}"
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, name, stamp)

    def _index_key(self, signature: Any, codegen: Any) -> tuple:
        return signature, codegen.magic_tuple()  # the name and the stamp stand for the code
