import math
from typing import Any

from impls import Array
from impls.numba.compiler import apart, block, inlined, routine
from impls.numba.elementary import LARGEST_ANGLE, cos, sin
from impls.numba.layout import uncleared
from impls.numba.objects import new_array
from impls.numba.threads import fill_in_shares
from impls.numba.transpose import copy
from impls.numba.vector import (
    fill,
    lanes,
    load_four,
    load_four_part,
    maximum,
    prefetch,
    store,
    total,
)


@routine
def trig_features(x: Array, k: int) -> Array:
    features = new_array((len(x), 2 * k + 1), x)
    fill_in_shares(_fill_features, x, (k,), features, 16 * (2 * k + 8) * x.itemsize)
    return features


@apart
@routine
def _fill_features(x: Array, k: int, features: Array) -> None:
    size = 4 * lanes(x)  # one point in each lane
    head = k if k < 2 * size else size  # further harmonics fill the lanes by themselves
    columns = uncleared(2 * head + 2, size, x)
    for start in range(0, len(x), size):
        points, rows = x[start : start + size], features[start : start + size]
        sin_x, cos_x = sin_jx, cos_jx = _sin_and_cos(points, columns)
        store(columns, 0, 0, fill(sin_x, 1))
        for j in range(1, head + 1):
            store(columns, j, 0, sin_jx)
            store(columns, head + j, 0, cos_jx)
            for v in range(8):  # as much of the next block's result as this turn fills
                prefetch(features, start + size, (8 * j + v) * lanes(x))
            sin_jx, cos_jx = _add_angles(sin_jx, cos_jx, sin_x, cos_x)
        if head == k:
            copy(rows, columns[:-1, : len(rows)].T)
        else:
            copy(rows, columns[: head + 1, : len(rows)].T)
            copy(rows[:, k + 1 :], columns[head + 1 : -1, : len(rows)].T)
            _extend(rows[:, 1 : k + 1], rows[:, k + 1 :])


@block
def _sin_and_cos(points: Array, room: Array) -> tuple:
    angles = load_four_part(points, 0)
    if total(maximum(abs(angles) - LARGEST_ANGLE, 0)) == 0:
        return sin(angles), cos(angles)
    for n in range(len(points)):
        room[0, n], room[1, n] = math.sin(points[n]), math.cos(points[n])
    return load_four_part(room[0, : len(points)], 0), load_four_part(room[1, : len(points)], 0)


@block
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
