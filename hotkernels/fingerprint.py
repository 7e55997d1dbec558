"""What a user's function is made of: its source to show, and a digest that any edit changes."""

import dis
import functools
import hashlib
import importlib
import inspect
import pickle
import textwrap
import types
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hotkernels.shipping import is_users_file, users_module


def underlying(function: Any) -> Any:
    """The plain function inside partials, decorators and compilers."""
    if isinstance(function, functools.partial):
        return underlying(function.func)
    inner = getattr(function, "py_func", None) or getattr(function, "__wrapped__", None)
    return underlying(inner) if inner else function


def name_of(function: Any) -> str:
    if isinstance(function, functools.partial):
        bound = [*map(repr, function.args), *(f"{k}={v!r}" for k, v in function.keywords.items())]
        return f"{name_of(function.func)}({', '.join(b if len(b) <= 24 else '…' for b in bound)})"
    return getattr(function, "__name__", type(function).__name__)


def source_of(function: Any) -> str:
    """Its definition, then those of the user's functions that it calls."""
    texts = [f"# partial: {name_of(function)}"] if isinstance(function, functools.partial) else []
    for part in _parts(function, {}):
        if isinstance(part, types.FunctionType) and _is_users(part):
            with suppress(OSError):
                texts.append(textwrap.dedent(inspect.getsource(part)).rstrip())
    module = getattr(underlying(function), "__module__", None) or "a library"
    return "\n\n\n".join(dict.fromkeys(texts)) or f"# {name_of(function)}, from {module}"


def fingerprint(function: Any) -> str:
    """Take it before the first call, which may fill caches."""
    digest = hashlib.sha256()
    for part in _parts(function, {}):
        digest.update(_essence(part))
    return digest.hexdigest()[:16]


def _parts(value: Any, seen: dict[int, Any]) -> Iterator[Any]:
    if id(value) not in seen or isinstance(value, int | float | str | None):
        seen[id(value)] = value
        yield value
        for child in _children(value):
            yield from _parts(child, seen)


def _children(value: Any) -> list[Any]:
    match value:
        case functools.partial():
            return [value.func, value.args, value.keywords]
        case types.MethodType():
            return [value.__func__, value.__self__]
        case types.FunctionType() if _is_users(value):
            used = [value.__globals__[n] for n in _names(value.__code__) if n in value.__globals__]
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return [
                value.__code__,
                value.__defaults__,
                value.__kwdefaults__,
                *cells,
                *used,
                *_imported(value.__code__),
            ]
        case types.CodeType():
            return list(value.co_consts)
        case types.ModuleType() if users_module(value.__name__):
            return [part for name, part in vars(value).items() if not name.startswith("__")]
        case type() if value.__module__ == "__main__" or users_module(value.__module__):
            return [
                *value.__bases__,
                *(part for name, part in vars(value).items() if callable(part) or name[0] != "_"),
            ]
        case tuple() | list():
            return list(value)
        case dict():
            return list(value.items())
        case set() | frozenset():
            return sorted(map(repr, value))
        case type() | types.ModuleType():
            return []
    if inner := getattr(value, "py_func", None) or getattr(value, "__wrapped__", None):
        return [inner, repr(getattr(value, "targetoptions", None))]
    return (
        [type(value), getattr(value, "__dict__", None)]
        if users_module(type(value).__module__)
        else []
    )


def _essence(part: Any) -> bytes:
    if isinstance(part, types.CodeType):
        return part.co_code + repr(part.co_names).encode()
    if isinstance(part, types.ModuleType):
        file = part.__file__ if users_module(part.__name__) else None
        return Path(file).read_bytes() if file else part.__name__.encode()
    if _children(part):
        return type(part).__name__.encode()
    try:
        return pickle.dumps(part)
    except Exception:
        return name_of(part).encode()


def _is_users(function: types.FunctionType) -> bool:
    return is_users_file(function.__code__.co_filename)


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _names(code: types.CodeType) -> list[str]:
    return [each.argval for each in _instructions(code) if each.opname == "LOAD_GLOBAL"]


def _imported(code: types.CodeType) -> Iterator[types.ModuleType]:
    """By statements inside the function."""
    for each in _instructions(code):
        if each.opname == "IMPORT_NAME":
            with suppress(Exception):
                yield importlib.import_module(each.argval)
