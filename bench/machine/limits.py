"""This machine's peak arithmetic rate and memory bandwidth: the best that any probe achieves."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hotkernels.results import Limit
from hotkernels.timing import conditions
from hotkernels.timing.clock import best_seconds
from impls import Array
from impls.numba.simd.lanes import VECTOR_BYTES
from impls.numba.simd.peaks import FLOPS_PER_LANE, multiply_add, read_all

STEPS = 1_000_000
LEAST_STREAM_BYTES = 2**27
MOST_STREAM_BYTES = 2**29


def measure(threads: int, cache_bytes: int | None) -> Limit:
    stream_bytes = min(max(4 * (cache_bytes or 0), LEAST_STREAM_BYTES), MOST_STREAM_BYTES)
    with conditions.limited_to(threads), ThreadPoolExecutor(threads) as pool:

        def fastest(probe: Callable[[Array], object], shares: list[Array]) -> float:
            return best_seconds(lambda: list(pool.map(probe, shares)), least_rounds=8)

        flops = {}
        for dtype in map(np.dtype, ("float64", "float32")):
            seeds = [np.ones(256, dtype)] * threads
            done = threads * STEPS * FLOPS_PER_LANE * VECTOR_BYTES // dtype.itemsize
            flops[dtype.name] = done / fastest(lambda a: multiply_add(a, STEPS), seeds)
        shares = [np.ones(stream_bytes // threads // 8) for _ in range(threads)]
        seconds = min(fastest(probe, shares) for probe in (read_all, lambda a: a.fill(0)))
    return Limit(threads=threads, flops=flops, bytes=stream_bytes / seconds)


def higher(a: Limit, b: Limit) -> Limit:
    flops = {dtype: max(rate, b.flops[dtype]) for dtype, rate in a.flops.items()}
    return Limit(threads=a.threads, flops=flops, bytes=max(a.bytes, b.bytes))
