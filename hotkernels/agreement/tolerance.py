"""Tolerances for a kernel without an error model, measured by shaking its inputs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hotkernels.agreement import nested
from hotkernels.kernel import Arguments

JITTER = 2.0**-40
TRIALS = 4
STEEPEST = 1e5  # times the size of inputs and results; a greater change is a jump, not a slope


def measured_tolerance(
    reference: Callable[..., Any], eps: float, result: Any, arguments: Arguments
) -> list[Any]:
    """A stable algorithm errs no more than a few roundings of its inputs would.

    A sum of n terms adds about √n roundings, and the reference may itself err by a rounding of a
    typical result. Counts and other integer results must be exact.
    """
    rng, inputs = np.random.default_rng(0), nested.arrays(arguments)

    def shake(array: np.ndarray) -> np.ndarray:
        return (
            array * (1 + JITTER * rng.normal(size=array.shape)) if array.dtype == float else array
        )

    shaken = (nested.packed(reference(*nested.on_arrays(shake, arguments))) for _ in range(TRIALS))
    trials = [dict(nested.leaves(trial)) for trial in shaken]
    roundings = 32 + 4 * max((max(array.shape, default=1) for array in inputs), default=1) ** 0.5
    input_size = max((_typical(array) for array in inputs if array.dtype == float), default=0)
    allowances = []
    for name, leaf in nested.leaves(result):
        exact = np.asarray(leaf)
        if exact.dtype.kind != "f":
            allowances.append(np.zeros(()))
            continue
        size, slope = np.abs(exact) + _typical(exact), np.zeros(exact.shape)
        for moved in (trial.get(name, exact) for trial in trials):
            if np.shape(moved) == exact.shape:
                change = np.abs(moved - exact) / JITTER
                slope = np.maximum(
                    slope, np.where(change < STEEPEST * (size + input_size), change, 0)
                )
        allowances.append(eps * roundings * (slope + size))
    return allowances


def _typical(array: np.ndarray) -> float:
    """The median size, which one huge element cannot raise."""
    sizes = np.abs(array[np.isfinite(array) & (array != 0)])
    return float(np.median(sizes)) if sizes.size else 0.0
