"""Splits rows among threads, as many as `numba.set_num_threads` allows.

These are Python threads around compiled code that holds no GIL. Unlike `prange`, they survive a
fork and concurrent callers, do not spin when idle, and need no second compilation.
"""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

from impls import Array

Result = TypeVar("Result")

# Work is counted in bytes of operands multiplied. This much repays waking a thread.
WORK_PER_THREAD = 64_000_000
ELEMENTARY = 24  # the multiplications that an exp or a tanh is worth


def fill_in_shares(fill: Callable, X: Array, model: tuple, result: Array, work: int) -> None:
    """`fill(X, *model, result)`, on matching slices of both. `work` is per row."""
    if len(X) * work < 2 * WORK_PER_THREAD:
        fill(X, *model, result)
    else:
        in_shares(lambda rows: fill(X[rows], *model, result[rows]), len(X), len(X) * work)


def in_shares(task: Callable[[slice], Result], rows: int, work: int) -> list[Result]:
    """Run `task` on slices that cover `rows`. The slices depend only on the thread count."""
    count = min(numba.get_num_threads(), work // WORK_PER_THREAD, rows)
    edges = [rows * share // count for share in range(count + 1)]
    mine, *others = itertools.starmap(slice, itertools.pairwise(edges))
    futures = [_pool(os.getpid()).submit(task, share) for share in others]
    return [task(mine), *(future.result() for future in futures)]


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One per process: a forked child inherits a pool but not its threads."""
    return ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS, "hotkernels")
