"""Fills the disk cache before any timing, with a worker for each dtype.

That halves a first run's wait for the compiler, whose memory ends with the workers.
"""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from typing import NamedTuple

from hotkernels.results import FirstCall
from hotkernels.runner import CallFailed
from hotkernels.timing import conditions
from hotkernels.worker import Worker

from .implementations import DEADLINE
from .kernels import KERNELS
from .suite import Suite

COMPILED_FORMS = ("njit", "everyday", "vectormath", "numba")


class Wanted(NamedTuple):
    kernel: str
    column: str
    dtype: str


def precompile(suite: Suite, wanted: Collection[Wanted]) -> None:
    """Only a head start: what fails here fails again, and is reported, when it is checked."""
    ours = [each for each in wanted if each.kernel in KERNELS and each.column in COMPILED_FORMS]
    shares = [[w for w in ours if w.dtype == dtype] for dtype in ("float64", "float32")]
    if not all(shares) or conditions.all_cores() < 2:
        return
    with ThreadPoolExecutor(len(shares)) as pool, ExitStack() as workers:
        answers = []
        for share in shares:
            worker = workers.enter_context(closing(Worker(_host, DEADLINE)))
            worker.use_threads(conditions.all_cores())  # on one, both would share a core
            worker.launch()  # here, since a worker ends with the thread that launched it
            answers.append(pool.submit(worker.call, "compile", "__call__", share))
        for answer in answers:
            with suppress(CallFailed):
                for kernel, first_calls in answer.result().items():
                    suite.kernels[kernel].result.first_calls += first_calls


def _host() -> dict[str, Callable]:
    return {"compile": _compile}


def _compile(wanted: list[Wanted]) -> dict[str, list[FirstCall]]:
    with closing(Suite()) as suite:
        suite.add_own_forms()
        for kernel, column, dtype in wanted:
            checks = suite.kernels[kernel]
            for given in checks.hard_inputs(dtype):
                checks.judge(column, given)
        return {name: checks.result.first_calls for name, checks in suite.kernels.items()}
