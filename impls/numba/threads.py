"""Splits work among threads, as many as `numba.set_num_threads` allows.

Helpers are Python threads that stay in compiled code, each at a desk with three locks. Unlike
`prange`, they survive a fork and concurrent callers: a caller does whatever job no helper took.
"""

import ctypes
import functools
import os
import threading
from typing import Any

import numba
import numpy as np
from numba import types

from impls import Array
from impls.numba.cache import StampedCache
from impls.numba.compiler import OPTIONS, Function, apart, block, inlined
from impls.numba.jobs import address_of_job, address_of_task, keep_until_here, no_desks, perform
from impls.numba.objects import in_python

# Work is counted in bytes of operands multiplied.
WORK_PER_THREAD = 32_000_000  # this much repays waking a helper
BRIEF = 1_000_000  # and less does not repay giving up the GIL
ELEMENTARY = 24  # the multiplications that an exp or a tanh is worth

MOST_HELPERS = 255
SPINS = 5000  # tries at a lock before sleeping on it: waking takes as long as these do
FREE, POSTED, DONE, TASK, JOB, FAILED = range(6)  # the places on a desk


@inlined
def fill_in_shares(fill: Function, X: Array, model: tuple, result: Array, work: int) -> None:
    """`fill(X, *model, result)`, on matching slices of both. `work` is per row."""
    crew, jobs = crew_for(len(X), len(X) * work), []
    for number in range(len(crew) + 1):
        rows = share(len(X), number, crew)
        jobs.append((X[rows], *model, result[rows]))
    run(fill, jobs, crew, len(X) * work)


@inlined
def crew_for(pieces: int, work: int) -> Array:
    """The desks of the helpers worth having. Their number depends on nothing that is timed.

    Ask once, not in a loop: Ctrl-C can raise here, and Numba then frees none of the live arrays.
    """
    threads = min(pieces, work // WORK_PER_THREAD)
    return _hire(threads) if threads > 1 else no_desks()


@inlined
def share(rows: int, number: int, crew: Array) -> slice:
    return slice(rows * number // (len(crew) + 1), rows * (number + 1) // (len(crew) + 1))


@inlined
def run(task: Function, jobs: list[tuple], crew: Array, work: int) -> None:
    """`task(*job)` for each job, one more than there are helpers. It must not need the GIL."""
    first, second = address_of_job(jobs, 0), address_of_job(jobs, 1)
    failed = _run(address_of_task(task, jobs), first, second - first, crew, work > BRIEF)
    keep_until_here(jobs)
    if failed:
        raise MemoryError("no room for a kernel's working memory")


@inlined
def run_alone(task: Function, job: tuple, work: int) -> None:
    run(task, [job], no_desks(), work)


@apart
@block
def _run(task: int, first_job: int, stride: int, crew: Array, lengthy: bool) -> bool:
    state = _release_gil() if lengthy else 0
    posted = 0
    while posted < len(crew) and _acquire(crew[posted, FREE], False):
        crew[posted, TASK], crew[posted, JOB] = task, first_job + (posted + 1) * stride
        _release(crew[posted, POSTED])
        posted += 1
    failed = perform(task, first_job)
    for helper in range(len(crew) - 1, -1, -1):
        if helper >= posted or _acquire(crew[helper, POSTED], False):
            failed |= perform(task, first_job + (helper + 1) * stride)
        else:
            _await(crew[helper, DONE])
            failed |= crew[helper, FAILED] != 0
        if helper < posted:
            _release(crew[helper, FREE])
    if lengthy:
        _take_gil(state)
    return failed


def _serve(desk: Array) -> None:
    while True:
        _await(desk[POSTED])
        desk[FAILED] = perform(desk[TASK], desk[JOB])
        _release(desk[DONE])


@block
def _await(lock: int) -> None:
    for _ in range(SPINS):
        if _acquire(lock, False):
            return
    _acquire(lock, True)


class _Office:
    def __init__(self) -> None:
        self.desks = np.zeros((MOST_HELPERS, 16), np.intp)  # no two share a cache line
        self.hired, self.hiring = 0, threading.Lock()

    def hire(self, helpers: int) -> None:
        with self.hiring:
            for desk in self.desks[self.hired : helpers]:
                desk[FREE], desk[POSTED], desk[DONE] = _lock(False), _lock(True), _lock(True)
                self.hired += 1
                threading.Thread(None, _server(), "hotkernels", (desk,), daemon=True).start()


@functools.cache
def _office(process: int) -> _Office:
    """One per process: a forked child inherits desks but not their threads."""
    return _Office()


@functools.cache
def _server() -> Function:
    dispatcher = numba.jit(nogil=True, **OPTIONS)(_serve)
    dispatcher._cache = StampedCache(_serve, "intp")
    dispatcher.compile((types.intp[::1],))
    return dispatcher


def _lock(held: bool) -> int:
    lock = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))()
    if held:
        ctypes.pythonapi.PyThread_acquire_lock(ctypes.c_void_p(lock), False)
    return lock


def _desks_for(threads: int) -> Array:
    office = _office(os.getpid())
    helpers = min(threads - 1, numba.get_num_threads() - 1, MOST_HELPERS)
    if office.hired < helpers:
        office.hire(helpers)
    return office.desks[:helpers]


def _from_python(name: str, result: Any, *parameters: Any) -> Function:
    return types.ExternalFunction(name, result(*parameters))


_hire = in_python(_desks_for, lambda _: types.intp[:, ::1])
_acquire = _from_python("PyThread_acquire_lock", types.intc, types.intp, types.intc)
_release = _from_python("PyThread_release_lock", types.void, types.intp)
_release_gil = _from_python("PyEval_SaveThread", types.intp)
_take_gil = _from_python("PyEval_RestoreThread", types.void, types.intp)
