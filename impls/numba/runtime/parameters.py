"""New arrays for weights and biases. NumPy makes them, since it asks for huge pages."""

import ctypes
import math

import numpy as np

from impls import Array, Layers
from impls.numba.linalg.layout import padded
from impls.numba.simd.lanes import VECTOR_BYTES

type Model = tuple[Layers, Layers]  # weights and biases

WORTH_ALIGNING = 16_384  # bytes


def empty_like(model: Model) -> Model:
    weights, biases = model
    return [aligned(W.shape, W) for W in weights], [np.empty(len(b), b.dtype) for b in biases]


def copied(weights: Layers, pad: bool = False) -> Layers:
    """With `pad`, each long row starts on a vector, for a long run of products."""
    copies = []
    for W in weights:
        rows, columns = W.shape
        width = whole_vectors(columns, W) if pad and columns > 32 else columns
        copies.append(aligned((rows, width), W)[:, :columns])
        copies[-1][...] = W
    return copies


@np.errstate(all="ignore")
def add_to(total: Model, more: Model) -> None:
    for array, addend in zip(total[0] + total[1], more[0] + more[1], strict=True):
        array += addend


def aligned(shape: tuple[int, ...], like: Array, always: bool = False) -> Array:
    """Empty, and on a vector boundary if it is large. Off one, a product loses 15%."""
    size = math.prod(shape) * like.itemsize
    if size < WORTH_ALIGNING and not always:
        return np.empty(shape, like.dtype)
    raw = np.empty(size + VECTOR_BYTES, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(raw))  # `raw.ctypes` takes 1 µs
    return np.ndarray(shape, like.dtype, raw, -address % VECTOR_BYTES)


def whole_vectors(count: int, like: Array) -> int:
    return padded(count, VECTOR_BYTES // like.itemsize)
