"""Loops that do nothing but arithmetic, or nothing but read: the limits for every kernel."""

import numba

from impls import Array
from impls.numba.simd.vector import WIDE, lanes, load, load_wide, store, total

FLOPS_PER_LANE = 2 * (WIDE + 2)  # in one step of multiply_add
STREAMS = 4  # a core fetches several streams faster than one


@numba.njit(nogil=True)
def multiply_add(seeds: Array, steps: int) -> None:
    """Independent chains of multiply-adds, enough to fill the pipelines."""
    wide, L = load_wide(seeds, 0), lanes(seeds)
    a, b = load(seeds, WIDE * L), load(seeds, (WIDE + 1) * L)
    for _ in range(steps):
        wide, a, b = wide * 0.75 + 0.25, a * 0.75 + 0.25, b * 0.75 + 0.25
    store(seeds, 0, wide)
    store(seeds, WIDE * L, a * b)


@numba.njit(nogil=True)
def read_all(array: Array) -> float:
    length = len(array) // STREAMS // lanes(array) * lanes(array)
    partial = load(array, 0) * 0
    for i in range(0, length, lanes(array)):
        column = load(array, i)
        for stream in range(1, STREAMS):
            column += load(array, stream * length + i)
        partial += column
    return total(partial)
