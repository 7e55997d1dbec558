"""A described kernel's arguments and results: arrays and scalars, nested in tuples and lists."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from hotkernels.agreement.arguments import in_precision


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


def as_dtype(value: Any, dtype: DTypeLike) -> Any:
    """Floating arrays in `dtype`, C-contiguous; all else as it is."""
    return in_precision(on_arrays(lambda array: np.asarray(array, order="C"), value), dtype)
