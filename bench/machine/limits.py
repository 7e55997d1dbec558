"""This machine's peak rates of arithmetic, functions and reading: the best of any probe."""

import functools
import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from hotkernels.results import Limit, Run
from hotkernels.timing import conditions
from hotkernels.timing.clock import best_seconds, elapsed
from impls import Array
from impls.numba.simd.lanes import VECTOR_BYTES
from impls.numba.simd.peaks import FLOPS_PER_LANE, multiply_add, read_all

from . import probes

STEPS = 1_000_000
PROBE_SECONDS = 0.004
VALUES_BYTES = 2**13  # with their results, these stay in the first-level cache
CACHED_SIZES = [base << power for power in range(13, 25) for base in (2, 3)]
LEAST_STREAM_BYTES = 2**27
MOST_STREAM_BYTES = 2**29


def raise_in(run: Run, thread_counts: Iterable[int]) -> None:
    """Keeps the best so far: a busy moment must not lower the limit."""
    known = {limit.threads: limit for limit in run.limits}
    for threads in sorted(thread_counts):
        limit = measure(threads, run.machine.cache_bytes)
        known[threads] = Limit(**_higher(dict(limit), dict(known.get(threads, limit))))
    run.limits = list(known.values())


def measure(threads: int, cache_bytes: int | None) -> Limit:
    stream_bytes = min(max(4 * (cache_bytes or 0), LEAST_STREAM_BYTES), MOST_STREAM_BYTES)
    with conditions.limited_to(threads), ThreadPoolExecutor(threads) as pool:

        def rate(
            done: float, probe: Callable[..., object], shares: list[Array], *rest: int
        ) -> float:
            """`done` is what one thread does with its share."""
            return (
                threads
                * done
                / best_seconds(
                    lambda: list(pool.map(lambda share: probe(share, *rest), shares)),
                    least_rounds=8,
                )
            )

        def steady_rate(done: float, probe: probes.Probe, shares: list[Array]) -> float:
            """With so many repeats that handing over to the threads is negligible."""
            probe(shares[0], 1)
            once = min(elapsed(functools.partial(probe, shares[0], 1)) for _ in range(3))
            repeats = math.ceil(PROBE_SECONDS / once)
            return rate(repeats * done, probe, shares, repeats)

        flops, functions = {}, {}
        for dtype in map(np.dtype, ("float64", "float32")):
            done = STEPS * FLOPS_PER_LANE * VECTOR_BYTES // dtype.itemsize
            values = _aligned(threads, 2 * VALUES_BYTES, dtype)
            functions[dtype.name] = {
                name: max(steady_rate(len(values[0]) / 2, probe, values) for probe in ways)
                for name, ways in probes.FUNCTIONS.items()
            }
            flops[dtype.name] = rate(done, multiply_add, values, STEPS)
        stream = _aligned(threads, stream_bytes // threads, np.dtype("float64"))
        memory = max(rate(stream[0].nbytes, p, stream) for p in (read_all, lambda a: a.fill(0)))
        cached = {}
        for size in CACHED_SIZES:
            shares = [array[: size // threads // 8] for array in stream]
            cached[size] = steady_rate(shares[0].nbytes, probes.read_often, shares)
    return Limit(
        threads=threads, flops=flops, bytes=memory, functions=functions, cached_bytes=cached
    )


def _aligned(count: int, size: int, dtype: np.dtype) -> list[Array]:
    """So many arrays of `size` bytes, each starting a cache line."""
    padded = [np.full((size + 64) // dtype.itemsize, -0.5, dtype) for _ in range(count)]
    return [a[-a.ctypes.data % 64 // a.itemsize :][: size // a.itemsize] for a in padded]


def _higher(a: Any, b: Any) -> Any:
    return {key: _higher(a[key], b[key]) for key in a} if isinstance(a, dict) else max(a, b)
