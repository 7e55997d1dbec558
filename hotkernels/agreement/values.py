"""Any value as a tree of tuples, dictionaries, NumPy arrays and plain scalars."""

import dataclasses
import numbers
import sys
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from typing import Any

import numpy as np

LARGEST_DENSE = 10**7  # elements of a sparse array that is compared as a dense one
_SCALARS = (numbers.Number, str, bytes, np.generic, type(None))


@dataclasses.dataclass(frozen=True)
class Labelled:
    """A pandas object. `parts` are its labels and values, by the subscript that shows each."""

    kind: str
    parts: dict[str, Any]
    values: Any


@dataclasses.dataclass(frozen=True)
class Opaque:
    """An object with nothing to look into."""

    text: str


class Misfit(Exception):
    """Two values differ in their structure."""


def is_instance(value: Any, module: str, *classes: str) -> bool:
    """Without importing the library: if nobody has, the value is none of its."""
    loaded = sys.modules.get(module)
    return bool(loaded) and isinstance(value, tuple(getattr(loaded, name) for name in classes))


def is_sparse(value: Any) -> bool:
    return is_instance(value, "scipy.sparse", "sparray", "spmatrix")


def plain(value: Any, depth: int = 0) -> Any:
    """Arrays keep their memory. An iterator is used up."""

    def inner(part: Any) -> Any:
        return plain(part, depth + 1)

    if isinstance(value, _SCALARS) or depth > 30:
        return value if isinstance(value, _SCALARS) else Opaque(type(value).__name__)
    if is_instance(value, "pandas", "Series", "DataFrame"):
        return _labelled(value)
    if is_instance(value, "torch", "Tensor"):
        return value.numpy(force=True)
    if is_sparse(value):
        return (
            value.toarray()
            if np.prod(value.shape, dtype=float) <= LARGEST_DENSE
            else _entries(value)
        )
    if is_instance(value, "numpy.ma", "MaskedArray"):
        return {"mask": np.ma.getmaskarray(value), "data": value.filled(0)}
    if hasattr(value, "__array__") and not isinstance(value, type):
        array = np.asarray(value)
        if array.dtype.names:
            return {name: array[name] for name in array.dtype.names}
        if array.dtype.kind not in "OT":
            return array
        text = array.dtype.kind == "T" or set(map(type, array.flat)) == {str}
        return np.array(array.tolist(), str) if text else inner(array.tolist())
    if isinstance(value, Mapping):
        return {key: inner(part) for key, part in value.items()}
    if isinstance(value, Set):
        return inner(
            sorted(value, key=lambda v: (0, v) if isinstance(v, numbers.Real) else (1, str(v)))
        )
    if type(value) is list and set(map(type, value)) == {float}:
        return np.array(value)
    if isinstance(value, Sequence | Iterator):
        return _packed([inner(part) for part in value], always=not isinstance(value, tuple))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {
            field.name: inner(getattr(value, field.name)) for field in dataclasses.fields(value)
        }
    if (
        type(value).__eq__ is object.__eq__
        and not callable(value)
        and getattr(value, "__dict__", None)
    ):
        return inner({name: part for name, part in vars(value).items() if name[0] != "_"})
    return Opaque(repr(value).partition(" at 0x")[0])


def _packed(parts: list, always: bool) -> Any:
    """A list of numbers or of text is an array. A short tuple is several results."""
    if always or len(parts) > 16:
        if all(isinstance(part, numbers.Number | np.bool_) for part in parts):
            array = np.array(parts)
            if array.dtype.kind != "O":
                return array
        elif all(isinstance(part, str) for part in parts):
            return np.array(parts)
        elif len(parts) > 16:
            with suppress(Misfit):
                return _stacked(parts)
    return tuple(parts)


def _stacked(parts: Any) -> np.ndarray:
    with suppress(ValueError):
        if (array := np.array(parts)).dtype.kind in "biufc":
            return array
    raise Misfit


def _labelled(table: Any) -> Labelled:
    def column(values: Any) -> Any:
        if values.dtype.kind in "iuf" and not isinstance(values.dtype, np.dtype):
            return values.to_numpy(float, na_value=np.nan) if values.hasnans else values.to_numpy()
        return plain(values.to_numpy())

    parts = {".index": column(table.index)}
    if table.ndim == 1:
        return Labelled("Series", parts | {".values": column(table)}, column(table))
    columns = {f".iloc[:, {i}]": column(values) for i, (_, values) in enumerate(table.items())}
    parts |= {".columns": column(table.columns), **columns}
    numeric = all(dtype.kind in "biufc" for dtype in table.dtypes)
    return Labelled(
        "DataFrame", parts, table.to_numpy() if numeric else np.empty(table.shape, "V0")
    )


def _entries(matrix: Any) -> dict[str, Any]:
    entries = matrix.tocsr(copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    return {name: plain(getattr(entries, name)) for name in ("shape", "indptr", "indices", "data")}


def branches(node: Any) -> dict[str, Any] | None:
    """By their subscripts. None for a leaf."""
    match node:
        case Labelled():
            return node.parts
        case dict():
            return {
                f"[{getattr(key, 'item', lambda key=key: key)()!r}]": v for key, v in node.items()
            }
        case tuple():
            return {f"[{index}]": part for index, part in enumerate(node)}
    return None


def leaves(node: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if (parts := branches(node)) is None:
        yield path, node
    else:
        for subscript, part in parts.items():
            yield from leaves(part, path + subscript)


def arrays(node: Any) -> list[np.ndarray]:
    return [leaf for _, leaf in leaves(node) if isinstance(leaf, np.ndarray)]


def aligned(node: Any, like: Any, path: str) -> Iterator[tuple[str, Any]]:
    """The leaves of `node` under the paths of `like`. Raises `Misfit` if they do not pair up."""
    if isinstance(node, Labelled) and not isinstance(like, Labelled):
        node = node.values  # labels that the reference does not have
    if isinstance(like, np.ndarray) and isinstance(node, tuple):
        with suppress(Misfit):
            node = _stacked(node)
    if isinstance(like, tuple) and isinstance(node, np.ndarray) and node.shape[:1] == (len(like),):
        node = tuple(node)
    if isinstance(like, dict) and isinstance(node, dict) and node.keys() == like.keys():
        node = {key: node[key] for key in like}
    ours, theirs = branches(node), branches(like)
    if theirs is None and ours is None and np.shape(node) == np.shape(like):
        yield path, node
    elif ours is not None and theirs and type(node) is type(like) and ours.keys() == theirs.keys():
        for subscript, part in theirs.items():
            yield from aligned(ours[subscript], part, path + subscript)
    elif not (theirs == {} == ours):
        raise Misfit(f"{path} is {describe(node)}, expected {describe(like)}")


def describe(node: Any) -> str:
    match node:
        case Labelled():
            return f"a {node.kind} of shape {np.shape(node.values)}, with labels"
        case dict():
            return f"a dict of {', '.join(map(str, list(node)[:8]))}{', …' * (len(node) > 8)}"
        case tuple():
            return f"a sequence of {len(node)}"
        case np.ndarray() if node.ndim:
            return f"an array of shape {node.shape}"
    return shown(node)


def shown(leaf: Any) -> str:
    if isinstance(leaf, np.generic | np.ndarray):
        return repr(str(leaf)) if leaf.dtype.kind == "U" else str(leaf)
    return (leaf.text if isinstance(leaf, Opaque) else repr(leaf))[:80]


def identical(a: Any, b: Any) -> bool:
    """Bit for bit."""
    ours, theirs = list(leaves(a)), list(leaves(b))
    return len(ours) == len(theirs) and all(map(_identical_leaves, ours, theirs, strict=True))


def _identical_leaves(ours: tuple[str, Any], theirs: tuple[str, Any]) -> bool:
    (path, a), (other_path, b) = ours, theirs
    if path != other_path or type(a) is not type(b):
        return False
    if isinstance(a, np.ndarray):
        same_kind = (a.shape, a.dtype) == (b.shape, b.dtype)
        return same_kind and (np.array_equal(a, b) or bool(((a == b) | (a != a) & (b != b)).all()))
    return bool(a == b or (a != a and b != b))
