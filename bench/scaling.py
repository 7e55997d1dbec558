"""`python -m hotkernels.bench.scaling`: the Numba form on more threads and more rows.

A run times these settings minutes apart, so their ratio would carry the machine's drift. Here they
take turns.
"""

import statistics
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from hotkernels.agreement import nested
from hotkernels.kernel import Arguments, Kernel, Size
from hotkernels.runner import Block, CallFailed, Clock, Runner, Schedule
from hotkernels.timing import conditions
from hotkernels.timing.blocks import Rival, interleave
from impls import numba

from . import plan
from .kernels import KERNELS

BLOCKS = 15
ROWS = (60_000, 300_000, 600_000)


class OnThreads(Runner):
    def __init__(self, function: Callable[..., Any], arguments: Arguments, threads: int) -> None:
        super().__init__(function)
        self.hold(arguments)
        self._threads = threads

    def block(self, schedule: Schedule, clock: Clock | None = None) -> Block:
        with conditions.limited_to(self._threads):
            return super().block(schedule, clock)


def seconds_of(runners: list[OnThreads]) -> list[float]:
    timings = interleave(dict(enumerate(map(Rival, runners))), BLOCKS, settle=True)
    medians = []
    for timing in timings.values():
        if isinstance(timing, CallFailed):
            raise timing
        medians.append(statistics.median(timing.blocks))
    return medians


def by_threads(kernel: Kernel, cores: int) -> Iterator[str]:
    function = getattr(numba, kernel.name)
    for case in plan.plan([kernel], "full", cores=1):
        arguments = _inputs(kernel, case.size, case.dtype)
        one, every = seconds_of([OnThreads(function, arguments, n) for n in (1, cores)])
        traffic = kernel.work(*arguments).bytes / every / 1e9 if kernel.work else np.nan
        name = case.id.removesuffix("-threads1")
        yield f"{name:68} {one * 1e3:10.4f} {one / every:6.2f} {traffic:6.1f}"


def by_rows(kernel: Kernel, rows: tuple[int, ...] = ROWS) -> str:
    """On the middle one of the kernel's odd shapes."""
    odd = [size.shape for size in kernel.sizes if size.held_out]
    inputs = (_inputs(kernel, Size(n, odd[len(odd) // 2]), "float64") for n in rows)
    runners = [OnThreads(getattr(numba, kernel.name), arguments, 1) for arguments in inputs]
    times, spare = [], []
    for runner, n, seconds in zip(runners, rows, seconds_of(runners), strict=True):
        with conditions.limited_to(1):
            result = sum(array.nbytes for array in nested.arrays(runner.call()))
            spare.append(f"{(runner.peak_bytes() - result) / 1e3:7.0f}")
        times.append(f"{seconds / n * 1e9:7.1f}")
    return f"{kernel.name:20} {' '.join(times)}  |{' '.join(spare)}"


def _inputs(kernel: Kernel, size: Size, dtype: str) -> Arguments:
    arguments = kernel.inputs(np.random.default_rng(size.n), size.n, **size.shape)
    return nested.as_dtype(arguments, dtype)


def main() -> None:
    conditions.settle_allocator()
    kernels, cores = KERNELS.values(), conditions.all_cores()
    print(f"ms on one thread; speed-up on {cores}; GB/s there")
    for kernel in kernels:
        print(*by_threads(kernel, cores), sep="\n", flush=True)
    print(f"\nns a row | kB beyond the result, at N = {ROWS}")
    for kernel in kernels:
        print(by_rows(kernel), flush=True)


if __name__ == "__main__":
    main()
