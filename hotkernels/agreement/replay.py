"""Saves the input that a user's function failed on, and reads it back. Nothing is pickled."""

import hashlib
import json
import re
import shlex
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from scipy import sparse

from hotkernels.agreement.values import is_instance, is_sparse
from hotkernels.kernel import Arguments
from hotkernels.results import Check
from hotkernels.runner import CallFailed


@dataclass(frozen=True)
class Saved:
    kernel: str
    case: str
    probes: str
    dtype: str
    arguments: Arguments


def save(folder: Path, file: Path, kernel: str, check: Check, arguments: Arguments) -> str:
    """Returns the command that replays it. The name follows the content, so none is overwritten."""
    arrays: dict[str, Any] = {}
    try:
        layout = _described(list(arguments), arrays)
    except TypeError as error:
        return f"not saved, since {error}"
    facts = {"kernel": kernel, "case": check.case, "probes": check.probes, "dtype": check.dtype}
    about = json.dumps(facts | {"arguments": layout})
    digest = hashlib.sha256(about.encode() + b"".join(a.tobytes() for a in arrays.values()))
    path = folder / f"{re.sub(r'[^A-Za-z0-9]+', '_', kernel)}-{digest.hexdigest()[:8]}.npz"
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(path, about=about, **arrays)
    return shlex.join(["hotkernels", "check", str(file), "--replay", str(path)])


def load(path: Path) -> Saved:
    try:
        with np.load(path, allow_pickle=False) as archive:
            about = json.loads(str(archive["about"]))
            arguments = tuple(_restored(about.pop("arguments"), archive))
        return Saved(**about, arguments=arguments)
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise CallFailed(f"{path} is not an input saved by hotkernels check ({error})") from error


def _described(value: Any, arrays: dict[str, Any]) -> Any:
    """As JSON: a list, a plain scalar, or a dictionary whose one key is the kind of thing."""
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        arrays[name := f"array_{len(arrays)}"] = value
        return {"array" if isinstance(value, np.ndarray) else "scalar": name}
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list):
        return [_described(part, arrays) for part in value]
    kind, parts = _taken_apart(value)
    return {kind: _described(parts, arrays)}


def _taken_apart(value: Any) -> tuple[str, list]:
    if isinstance(value, tuple):
        return "tuple", list(value)
    if isinstance(value, dict):
        return "dict", list(value.items())
    if isinstance(value, complex):
        return "complex", [value.real, value.imag]
    if isinstance(value, np.ndarray):
        return "objects", value.tolist()
    if is_sparse(value):
        entries = value.tocoo()
        return "sparse", [type(value).__name__, entries.data, entries.coords, entries.shape]
    if is_instance(value, "pandas", "DataFrame"):
        return "table", [value.index, value.columns, *(column.array for _, column in value.items())]
    if is_instance(value, "pandas", "Series"):
        return "series", [value.array, value.index, value.name]
    if is_instance(value, "pandas", "MultiIndex"):
        return "levels", [list(map(value.get_level_values, range(value.nlevels)))]
    if is_instance(value, "pandas", "Index"):
        return "index", [value.array, value.name]
    if is_instance(value, "pandas", "Categorical"):
        return "categories", [value.codes, value.categories, value.ordered]
    if is_instance(value, "pandas.api.extensions", "ExtensionArray"):
        zone = getattr(value, "tz", None)
        held = np.asarray(value.tz_convert(None) if zone else value)
        held = (
            pd.Series(held, dtype=object).where(pd.notna(held), None).to_numpy()
            if held.dtype.hasobject
            else held
        )
        return "column", [held, str(value.dtype), zone and str(zone)]
    raise TypeError(f"a {type(value).__name__} cannot be stored without pickling it")


def _restored(value: Any, archive: Mapping[str, np.ndarray]) -> Any:
    if isinstance(value, list):
        return [_restored(part, archive) for part in value]
    if not isinstance(value, dict):
        return value
    [(kind, parts)] = value.items()
    if kind in ("array", "scalar"):
        return archive[parts] if kind == "array" else archive[parts][()]
    return _MAKERS[kind](*_restored(parts, archive))


def _column(held: np.ndarray, dtype: str, zone: str | None) -> Any:
    return pd.array(held).tz_localize("UTC").tz_convert(zone) if zone else pd.array(held, dtype)


_MAKERS: dict[str, Any] = {
    "tuple": lambda *parts: parts,
    "dict": lambda *items: dict(items),
    "complex": complex,
    "objects": lambda *parts: np.array(parts, object),
    "sparse": lambda kind, data, places, shape: (
        sparse.coo_array if kind.endswith("array") else sparse.coo_matrix
    )((data, places), shape).asformat(kind[:3]),
    "table": lambda index, names, *columns: pd.DataFrame(dict(enumerate(columns)), index).set_axis(
        names, axis=1
    ),
    "series": lambda column, index, name: pd.Series(column, index, name=name),
    "levels": lambda levels: pd.MultiIndex.from_arrays(levels),
    "index": lambda column, name: pd.Index(column, name=name),
    "categories": lambda *parts: pd.Categorical.from_codes(*parts),
    "column": _column,
}
