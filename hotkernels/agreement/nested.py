"""Arguments and results are arrays and scalars, nested in tuples and lists."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike


def transform(function: Callable[[Any], Any], value: Any) -> Any:
    """The same nesting, with `function` applied to each leaf."""
    if isinstance(value, list | tuple):
        parts = [transform(function, part) for part in value]
        return parts if isinstance(value, list) else tuple(parts)
    return function(value)


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf with the subscripts that reach it, such as `name[0][2]`."""
    if isinstance(value, list | tuple):
        for index, part in enumerate(value):
            yield from leaves(part, f"{name}[{index}]")
    else:
        yield name, value


def arrays(value: Any) -> list[np.ndarray]:
    return [leaf for _, leaf in leaves(value) if isinstance(leaf, np.ndarray)]


def on_arrays(function: Callable[[np.ndarray], Any], value: Any) -> Any:
    return transform(lambda leaf: function(leaf) if isinstance(leaf, np.ndarray) else leaf, value)


def packed(value: Any) -> Any:
    """Rectangular lists of plain numbers become arrays."""
    if isinstance(value, list) and not arrays(value):
        with suppress(ValueError):
            return np.array(value)
    return type(value)(map(packed, value)) if type(value) in (list, tuple) else value


def as_dtype(value: Any, dtype: DTypeLike) -> Any:
    """Floating arrays in `dtype`, C-contiguous; all else as it is."""
    return on_arrays(lambda a: np.asarray(a, dtype if a.dtype.kind == "f" else None, "C"), value)
