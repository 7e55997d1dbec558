"""Functions and arguments as bytes, for another process or for an exact copy."""

import ast
import functools
import io
import itertools
import pickle
import sys
import sysconfig
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

_LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib")),
    *(str(Path(__file__).parents[1] / name) for name in ("hotkernels", "impls", "bench")),
)


def dumps(value: Any, by_value: Iterable[ModuleType] = ()) -> bytes:
    """What `by_value` modules define travels as it is in memory, and is not imported again."""
    with ExitStack() as undo, io.BytesIO() as stream:
        for module in set(by_value):
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        _Pickler(stream).dump(value)
        return stream.getvalue()


def copied[T](value: T) -> T:
    return pickle.loads(dumps(value))


def users_module(name: str | None) -> ModuleType | None:
    """The loaded module of that name, unless it belongs to Python or to an installed library."""
    module = sys.modules.get(name or "")
    file = getattr(module, "__file__", None)
    return module if file and is_users_file(file) else None


def is_users_file(file: str) -> bool:
    path = Path(file)
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return not installed and not any(map(path.is_relative_to, _LIBRARIES))


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and not (value.flags.forc or value.dtype.hasobject):
            return _strided, (value.copy(), value.strides)  # pickle would close the gaps
        if isinstance(value, functools._lru_cache_wrapper) and (
            value.__module__ == "__main__" or "<locals>" in value.__qualname__
        ):  # pickle would look it up by name
            return (
                _cached,
                (value.cache_parameters(),),
                {"wrapped": value.__wrapped__},
                None,
                None,
                _wrap,
            )
        if type(value) is itertools.count:
            return itertools.count, ast.literal_eval(repr(value)[5:-1] + ",)")
        return super().reducer_override(value)


def _strided(values: np.ndarray, strides: tuple[int, ...]) -> np.ndarray:
    spans = [(length - 1) * stride for length, stride in zip(values.shape, strides, strict=True)]
    memory = np.zeros(sum(map(abs, spans)) + values.itemsize, np.uint8)
    array = np.ndarray(values.shape, values.dtype, memory, -sum(min(s, 0) for s in spans), strides)
    array[...] = values
    return array


def _cached(parameters: dict[str, Any]) -> Any:
    """Its function arrives later, since that may refer to the cache."""
    cache: Any = functools.lru_cache(**parameters)(lambda *a, **k: cache.__wrapped__(*a, **k))
    return cache


def _wrap(cache: Any, state: dict[str, Any]) -> None:
    functools.update_wrapper(cache, state["wrapped"])
