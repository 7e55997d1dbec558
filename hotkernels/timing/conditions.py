"""The same conditions for every rival: threads, cores, the allocator, and quiet between blocks."""

import ctypes
import hashlib
import os
import platform
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

lazy import threadpoolctl

from hotkernels.timing.clock import cpu_tick

CAN_PIN = hasattr(os, "sched_setaffinity")
CPUS = sorted(os.sched_getaffinity(0)) if CAN_PIN else list(range(os.cpu_count() or 1))
THREAD_SETTINGS = (
    *("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"),
    *("NUMBA_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
)
# OpenBLAS's idle threads then spin for about 2²² cycles: long enough to stay ready between calls,
# and short enough to wait out before a rival's turn.
SHORT_SPIN = {"OPENBLAS_THREAD_TIMEOUT": "22"}
IDLE_SHARE = 0.7  # of the cores
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def all_cores() -> int:
    return min(len(CPUS), int(os.environ.get("NUMBA_NUM_THREADS", len(CPUS))))


def environment_for(threads: int) -> dict[str, str]:
    """For a new process. Each library reads its setting once, when it loads."""
    return SHORT_SPIN | dict.fromkeys(THREAD_SETTINGS, str(threads))


def cpus_for(threads: int) -> list[int]:
    """One-thread rivals share one core, since cores differ in speed from moment to moment."""
    return [CPUS[os.getpid() % len(CPUS)]] if threads == 1 else CPUS[:threads]


def pin(cpus: list[int]) -> None:
    """Holds this thread, and the threads that it starts, to `cpus`."""
    if CAN_PIN:
        os.sched_setaffinity(0, cpus)


@contextmanager
def limited_to(threads: int) -> Iterator[None]:
    with ExitStack() as restore:
        if numba := sys.modules.get("numba"):
            restore.callback(numba.set_num_threads, numba.get_num_threads())
            numba.set_num_threads(threads)
        restore.callback(pin, CPUS)
        restore.enter_context(threadpoolctl.threadpool_limits(threads))
        pin(cpus_for(threads))
        yield


def settle_allocator() -> None:
    """Keep freed memory, or whoever has large temporaries pays page faults by luck of history."""
    if _GLIBC:
        trim_threshold, mmap_max, arena_max = -1, -4, -8
        for option, value in ((trim_threshold, 2**31 - 1), (mmap_max, 0), (arena_max, 1)):
            _GLIBC.mallopt(option, value)


def release_memory() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def wait_for_idle_threads(longest: float = 0.3) -> None:
    """Thread pools spin for a while after their work, and would slow the next rival."""
    nap, deadline = max(0.001, 2 * cpu_tick()), time.perf_counter() + longest
    while time.perf_counter() < deadline:
        before = time.process_time()
        time.sleep(nap)
        if time.process_time() - before < nap / 4:
            return


def is_busy() -> bool:
    """Whether other programs keep a thread for each core from running, twice in a row."""
    data, span = bytes(2**18), max(0.02, 10 * cpu_tick())

    def spin(stop: float) -> None:
        while time.perf_counter() < stop:
            hashlib.sha256(data)  # it releases the GIL

    def share() -> float:
        with ThreadPoolExecutor(cores := all_cores()) as pool:
            wall, cpu = time.perf_counter(), time.process_time()
            list(pool.map(spin, [wall + span] * cores))
            return (time.process_time() - cpu) / (time.perf_counter() - wall) / cores

    return share() < IDLE_SHARE and share() < IDLE_SHARE


def peak_resident_bytes() -> int | None:
    """Of this process."""
    if sys.platform == "win32":
        return None
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
