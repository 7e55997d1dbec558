import math

import numpy as np

from impls import Array
from impls.numba.compiler import apart, routine
from impls.numba.elementary import LARGEST_ANGLE, cos, sin
from impls.numba.layout import uncleared
from impls.numba.objects import new_array
from impls.numba.threads import fill_in_shares
from impls.numba.transpose import copy
from impls.numba.vector import fill, lanes, load_four, prefetch, store


@routine
def trig_features(x: Array, k: int) -> Array:
    features = new_array((len(x), 2 * k + 1), x)
    fill_in_shares(_fill_features, x, (k,), features, 16 * (2 * k + 8) * x.itemsize)
    return features


@apart
@routine
def _fill_features(x: Array, k: int, features: Array) -> None:
    size = 4 * lanes(x)  # one point in each lane
    angles, columns = np.zeros(size, x.dtype), uncleared(2 * k + 3, size, x)
    first_sine, first_cosine = 2 * k + 1, 2 * k + 2
    for start in range(0, len(x), size):
        points, any_large = x[start : start + size], False
        for n in range(len(points)):
            angles[n] = points[n]
            any_large |= abs(points[n]) > LARGEST_ANGLE
        sin_x, cos_x = sin(load_four(angles, 0)), cos(load_four(angles, 0))
        if any_large:
            for n in range(size):
                columns[first_sine, n] = math.sin(angles[n])
                columns[first_cosine, n] = math.cos(angles[n])
            sin_x, cos_x = load_four(columns, first_sine, 0), load_four(columns, first_cosine, 0)
        store(columns, 0, 0, fill(sin_x, 1))
        sin_jx, cos_jx = sin_x, cos_x
        for j in range(1, k + 1):
            store(columns, j, 0, sin_jx)
            store(columns, k + j, 0, cos_jx)
            for v in range(8):  # as much of the next block's result as this turn fills
                prefetch(features, start + size, (8 * j + v) * lanes(x))
            # Angle addition: (j + 1)x = jx + x.
            sin_jx, cos_jx = sin_jx * cos_x + cos_jx * sin_x, cos_jx * cos_x - sin_jx * sin_x
        copy(features[start:], columns[: 2 * k + 1, : len(points)].T)
