"""Splits work among threads, as many as `numba.set_num_threads` allows.

Unlike `prange`, this survives a fork and concurrent callers.
"""

import functools
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import numba

from impls import Array, Function

# Work is counted in bytes of operands multiplied.
WORK_PER_THREAD = 96_000_000  # this much repays waking a helper
ELEMENTARY = 24  # the multiplications that an exp or a tanh is worth


def threads_for(pieces: int, work: int) -> int:
    """How many are worth having. It depends on nothing that is timed, so results repeat."""
    if pieces < 2 or work < 2 * WORK_PER_THREAD:
        return 1
    return min(pieces, work // WORK_PER_THREAD, allowed_threads())


def allowed_threads() -> int:
    try:
        numba.threading_layer()
    except ValueError:  # nobody has set it; asking would start Numba's pool and multiprocessing
        return numba.config.NUMBA_NUM_THREADS
    return numba.get_num_threads()


def fill_in_shares(fill: Function, X: Array, model: tuple, result: Array, work: int) -> Array:
    """`fill(X, *model, result)`, on matching slices of both. `work` is per row."""
    if (threads := threads_for(len(X), len(X) * work)) > 1:
        in_shares(lambda rows: fill(X[rows], *model, result[rows]), len(X), threads)
    elif len(X):
        fill(X, *model, result)
    return result


def in_shares[T](task: Callable[[slice], T], N: int, threads: int) -> list[T]:
    """`task` on even shares of N rows. The caller does the first, and any that no helper took."""
    first, *rest = (slice(N * i // threads, N * (i + 1) // threads) for i in range(threads))
    futures: list[Future[T]] = [Future() for _ in rest]
    with suppress(RuntimeError):  # once the main thread has ended, there are no helpers
        for i, rows in enumerate(rest):
            futures[i] = _helpers(os.getpid()).submit(task, rows)
    results = [task(first)]
    for rows, future in zip(rest, futures, strict=True):
        results.append(task(rows) if future.cancel() else future.result())
    return results


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """By process, since a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(max(numba.config.NUMBA_NUM_THREADS - 1, 1), "hotkernels")
