import numpy as np

from impls import Array
from impls.vectorized.blocks import row_blocks

FEW_ANGLES = 2048  # up to here, the fewest NumPy calls win


def trig_features(x: Array, k: int) -> Array:
    features = np.empty((len(x), 2 * k + 1), x.dtype)
    features[:, 0] = 1
    sines, cosines = features[:, 1 : k + 1], features[:, k + 1 :]
    if len(x) * k <= FEW_ANGLES:
        angles = x[:, None] * np.arange(1, k + 1, dtype=x.dtype)
        np.sin(angles, out=sines)
        np.cos(angles, out=cosines)
        return features
    for rows in row_blocks(len(x), width=4 * k, least=16):
        turns = _turns(x[rows], k).T
        sines[rows], cosines[rows] = turns.imag, turns.real
    return features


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
