"""Inputs and sizes that several descriptions share."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from hotkernels.agreement import nested
from hotkernels.kernel import Arguments, HardCase, Size
from impls import Array

from ..data import embedded_digits

Rng = np.random.Generator
Inputs = Callable[..., Arguments]


def labelled(rng: Rng, n: int, D: int, C: int, data: str = "normal") -> tuple[Array, Array]:
    """Samples and labels. Beyond the 5,000 embedded digits, rows repeat."""
    if data == "digits":
        digits = embedded_digits()
        rows = np.resize(rng.permutation(len(digits.X)), n)
        return digits.X[rows] / 255, digits.labels[rows].astype(np.int64) * C // 10
    X = rng.standard_normal((n, D))
    if data == "sparse":
        X *= rng.random((n, D)) < 0.15
    return X, rng.integers(C, size=n)


def between(rng: Rng, low: int, high: int) -> int:
    """Log-uniform."""
    return int(math.exp(rng.uniform(math.log(low), math.log(high + 1))))


def either(rng: Rng, *options: Any) -> Any:
    return options[rng.integers(len(options))]


def series(
    shape: dict[str, Any],
    quick: Iterable[int] = (),
    default: Iterable[int] = (),
    full: Iterable[int] = (),
    showcase: int | None = None,
) -> list[Size]:
    """Sizes of one shape, by the shortest profile that times them."""
    sizes = [Size(n, shape, "quick", n == showcase) for n in quick]
    sizes += [Size(n, shape, "default", n == showcase) for n in default]
    return sorted([*sizes, *(Size(n, shape, "full") for n in full)], key=lambda size: size.n)


def held_out(shape: dict[str, Any], *sizes: int) -> list[Size]:
    return [Size(n, shape, "full", held_out=True) for n in sizes]


def case(
    name: str,
    probes: str,
    inputs: Inputs,
    n: int,
    edit: Callable[[list, np.dtype], None] = lambda arguments, dtype: None,
    **shape: Any,
) -> HardCase:
    """A hard case: ordinary inputs of this size, which `edit` may then change in place."""

    def make(rng: Rng, dtype: np.dtype) -> Arguments:
        arguments = list(inputs(rng, n, **shape))
        edit(arguments, dtype)
        return tuple(arguments)

    return HardCase(name, probes, make)


def plant_nan(arguments: list, dtype: np.dtype) -> None:
    arguments[0].flat[arguments[0].size // 2] = np.nan


def spread_rows(arguments: list, dtype: np.dtype) -> None:
    """Rows from 1 to 10⁴ times their size, so that no one shift suits all their logits."""
    arguments[0] *= np.geomspace(1, 1e4, len(arguments[0]))[:, None]


def bytes_of(*values: Any) -> int:
    return sum(array.nbytes for array in nested.arrays(values))


def with_sweep(
    rng: Rng, model: Arguments, batch: int, step: float, visits: int | None = None
) -> Arguments:
    """Adds an epoch's order to (X, y, …), or `visits` rows drawn with repeats."""
    n = len(model[0])
    order = rng.permutation(n) if visits is None else rng.integers(n, size=visits)
    return *model, order, batch, step
