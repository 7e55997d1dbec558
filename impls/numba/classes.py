"""The steps around the kernels in a classifier, as `impls.vectorized.classes` describes them."""

import numpy as np

from impls import Array
from impls.numba.compiler.decorators import jit_noalloc
from impls.numba.compiler.entry import entry
from impls.numba.linalg.layout import scratch
from impls.numba.linalg.transpose import copy
from impls.numba.probability import softmax_errors
from impls.numba.runtime.threads import ELEMENTARY, fill_in_shares
from impls.numba.simd.vector import lanes, load, store

BLOCK_ROWS = 128


def best_classes(logits: Array) -> Array:
    chosen = np.empty(len(logits), np.int64)
    _fill_best(np.ascontiguousarray(logits), chosen)
    return chosen


def probabilities(logits: Array) -> Array:
    result = np.empty((len(logits), max(logits.shape[1], 2)))
    work = ELEMENTARY * result[:1].nbytes
    return fill_in_shares(_fill_softmax, np.ascontiguousarray(logits, float), (), result, work)


def class_sums(X: Array, y: Array, centres: Array) -> tuple[Array, Array]:
    sums, squares = np.empty(centres.shape), np.empty(centres.shape)
    _fill_sums(
        np.asarray(X, float, "F" if X.flags.fnc else "C"),
        y,
        np.ascontiguousarray(centres),
        sums,
        squares,
    )
    return sums, squares


@entry
def _fill_best(logits: Array, chosen: Array) -> None:
    for n in range(len(logits)):
        best, largest = 0, logits[n, 0]
        for c in range(1, logits.shape[1]):
            best += (c - best) * (logits[n, c] > largest)  # a branch would be mispredicted
            largest = max(largest, logits[n, c])
        chosen[n] = best


@entry
def _fill_softmax(logits: Array, result: Array) -> None:
    shares = scratch(result.shape[1], min(len(logits), BLOCK_ROWS), logits)
    no_class = np.full(BLOCK_ROWS, -1)  # so that no label is subtracted
    for start in range(0, len(logits), BLOCK_ROWS):
        _softmax(logits[start : start + BLOCK_ROWS], shares, no_class, result[start:])


# The array that `softmax_errors` returns is uncounted: a caller that counts would free it twice.
@jit_noalloc
def _softmax(rows: Array, shares: Array, no_class: Array, result: Array) -> None:
    first = len(shares) - rows.shape[1]
    shares[:first] = 0
    copy(shares[first:].T, rows)  # one sample in each lane
    copy(result, softmax_errors(shares, no_class[: len(rows)], 1.0).T[: len(rows)])


@entry
def _fill_sums(X: Array, y: Array, centres: Array, sums: Array, squares: Array) -> None:
    C, D = centres.shape
    rows, centre = scratch(BLOCK_ROWS, D, X), scratch(C, D, X)
    first, second = scratch(C, D, X), scratch(C, D, X)
    copy(centre, centres)
    for start in range(0, len(X), BLOCK_ROWS):
        copy(rows, X[start : start + BLOCK_ROWS])
        for n, c in enumerate(y[start : start + BLOCK_ROWS]):
            for d in range(0, D, lanes(X)):
                centred = load(rows, n, d) - load(centre, c, d)
                store(first, c, d, load(first, c, d) + centred)
                store(second, c, d, load(second, c, d) + centred * centred)
    copy(sums, first[:, :D])
    copy(squares, second[:, :D])
