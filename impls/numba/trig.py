import math
from typing import Any

import numpy as np

from impls import Array
from impls.numba.compiler.decorators import inlined, jit_noalloc
from impls.numba.compiler.entry import entry
from impls.numba.linalg.layout import uncleared
from impls.numba.linalg.transpose import copy
from impls.numba.runtime.threads import fill_in_shares
from impls.numba.simd.elementary import LARGEST_ANGLE, cos, sin
from impls.numba.simd.vector import fill, lanes, load_four, prefetch, store


def trig_features(x: Array, k: int) -> Array:
    features = np.empty((len(x), 2 * k + 1), x.dtype)
    return fill_in_shares(_fill_features, x, (k,), features, 16 * (2 * k + 8) * x.itemsize)


@entry
def _fill_features(x: Array, k: int, features: Array) -> None:
    size = 4 * lanes(x)  # one point in each lane
    head = k if k < 2 * size else size  # further harmonics fill the lanes by themselves
    angles, columns = np.zeros(size, x.dtype), uncleared(2 * head + 1, size, x)
    exact = np.empty((2, size), x.dtype)
    for start in range(0, len(x), size):
        points, any_large = x[start : start + size], False
        for n in range(len(points)):
            angles[n] = points[n]
            any_large |= abs(points[n]) > LARGEST_ANGLE
        sin_x, cos_x = sin(load_four(angles, 0)), cos(load_four(angles, 0))
        if any_large:
            for n in range(size):
                exact[0, n], exact[1, n] = math.sin(angles[n]), math.cos(angles[n])
            sin_x, cos_x = load_four(exact, 0, 0), load_four(exact, 1, 0)
        sin_jx, cos_jx = sin_x, cos_x
        store(columns, 0, 0, fill(sin_x, 1))
        for j in range(1, head + 1):
            store(columns, j, 0, sin_jx)
            store(columns, head + j, 0, cos_jx)
            for v in range(8):  # as much of a coming block's result as this turn fills
                prefetch(features, start + 3 * size, (8 * j - v) * lanes(x))
            sin_jx, cos_jx = _add_angles(sin_jx, cos_jx, sin_x, cos_x)
        if head == k:
            copy(features[start:], columns[:, : len(points)].T)
        else:
            rows = features[start : start + size]
            copy(rows, columns[: head + 1, : len(rows)].T)
            copy(rows[:, k + 1 :], columns[head + 1 :, : len(rows)].T)
            _extend(rows[:, 1 : k + 1], rows[:, k + 1 :])


@jit_noalloc
def _extend(sines: Array, cosines: Array) -> None:
    """Each row from its first four vectors of harmonics. It is at least twice as long."""
    k, size = sines.shape[1], 4 * lanes(sines)
    for n in range(len(sines)):
        step = sines[n, size - 1], cosines[n, size - 1]
        sin_jx, cos_jx = load_four(sines, n, 0), load_four(cosines, n, 0)
        for j in range(size, k, size):
            if j + size > k:  # the last overlaps its neighbour
                j = k - size
                sin_jx, cos_jx = load_four(sines, n, j - size), load_four(cosines, n, j - size)
            sin_jx, cos_jx = _add_angles(sin_jx, cos_jx, step[0], step[1])
            store(sines, n, j, sin_jx)
            store(cosines, n, j, cos_jx)


@inlined
def _add_angles(sin_a: Any, cos_a: Any, sin_b: Any, cos_b: Any) -> tuple:
    return sin_a * cos_b + cos_a * sin_b, cos_a * cos_b - sin_a * sin_b
