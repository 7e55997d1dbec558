import numpy as np

from impls import Array
from impls.vectorized.blocks import row_blocks

FEW_ANGLES = {4: 4096, 8: 400}  # by item size: up to here, the fewest NumPy calls win
FEW_POINTS = 300  # in a block: float32 sines are so fast that shorter rows of turns lose to them
SMALL_ANGLE = 8  # beyond it, rounding j · x costs more digits than angle addition does


def trig_features(x: Array, k: int) -> Array:
    features = np.empty((len(x), 2 * k + 1), x.dtype)
    features[:, 0] = 1
    if len(x) * k == 0 or (len(x) * k <= FEW_ANGLES[x.itemsize] and _all_small(x)):
        _by_definition(x, k, features)
        return features
    for rows in row_blocks(len(x), width=4 * k, least=16):
        points = x[rows]
        if k == 1 or (x.itemsize == 4 and len(points) <= FEW_POINTS and _all_small(points)):
            _by_definition(points, k, features[rows])
        else:
            turns = _turns(points, k).T
            features[rows, 1 : k + 1], features[rows, k + 1 :] = turns.imag, turns.real
    return features


def _all_small(x: Array) -> bool:
    return x.item(x.argmin()) >= -SMALL_ANGLE and x.item(x.argmax()) <= SMALL_ANGLE


def _by_definition(x: Array, k: int, features: Array) -> None:
    angles = x[:, None] * np.arange(1, k + 1, dtype=x.dtype)
    np.sin(angles, out=features[:, 1 : k + 1])
    np.cos(angles, out=features[:, k + 1 :])


def _turns(x: Array, k: int) -> Array:
    """cos jx + i sin jx for j = 1..k. Angle addition doubles the known rows at each step."""
    turns = np.empty((k, len(x)), np.result_type(x, np.complex64))
    turns[0].real, turns[0].imag = np.cos(x), np.sin(x)
    known = 1
    while known < k:
        new = min(known, k - known)
        np.multiply(turns[:new], turns[known - 1], out=turns[known : known + new])
        known += new
    return turns
