import math

import numpy as np

from impls import Array
from impls.numba.compiler import entry
from impls.numba.elementary import LARGEST_ANGLE, cos, sin
from impls.numba.threads import in_shares
from impls.numba.transpose import transpose
from impls.numba.vector import fill, lanes, load, load_part, scratch, store

POINTS = 48  # in a block


def trig_features(x: Array, k: int) -> Array:
    features = np.empty((len(x), 2 * k + 1), x.dtype)
    in_shares(lambda rows: _fill(x[rows], k, features[rows]), len(x), 16 * features.nbytes)
    return features


@entry
def _fill(x: Array, k: int, features: Array) -> None:
    columns = scratch(2 * k + 1, min(POINTS, len(x)), x)  # one point in each lane
    for start in range(0, len(x), POINTS):
        count = min(POINTS, len(x) - start)
        for n in range(0, count, lanes(x)):
            angle = load_part(x, start + n)
            store(columns, 0, n, fill(angle, 1))
            if k:
                store(columns, 1, n, sin(angle))
                store(columns, k + 1, n, cos(angle))
        for n in range(count):
            if k and abs(x[start + n]) > LARGEST_ANGLE:
                columns[1, n], columns[k + 1, n] = math.sin(x[start + n]), math.cos(x[start + n])
        for j in range(1, k):  # angle addition: (j + 1)x = jx + x
            for n in range(0, count, lanes(x)):
                sin_x, cos_x = load(columns, 1, n), load(columns, k + 1, n)
                sin_jx, cos_jx = load(columns, j, n), load(columns, k + j, n)
                store(columns, j + 1, n, sin_jx * cos_x + cos_jx * sin_x)
                store(columns, k + j + 1, n, cos_jx * cos_x - sin_jx * sin_x)
        transpose(features[start:], columns, 2 * k + 1, count)
