"""What the Numba form's first call costs in a new process: from an empty cache, then a warm one."""

import functools
import tempfile

from hotkernels.described import DescribedChecks
from hotkernels.results import FirstCall
from hotkernels.runner import Runner
from hotkernels.worker import Worker
from impls import numba

DEADLINE = 600


def in_fresh_processes(checks: DescribedChecks, dtype: str = "float64") -> list[FirstCall]:
    arguments, calls = checks.hard_inputs(dtype)[0].expectation.arguments, []
    with tempfile.TemporaryDirectory() as cache:
        for cached in (False, True):
            worker = Worker(
                functools.partial(_host, checks.kernel.name),
                DEADLINE,
                environment={"NUMBA_CACHE_DIR": cache},
            )
            try:
                seen = worker.call("numba", "observe", arguments, checks.parameters)
            finally:
                worker.close()
            seconds = seen.seconds[0]
            calls.append(
                FirstCall(
                    column="numba", dtype=dtype, seconds=seconds, cached=cached, fresh_process=True
                )
            )
    return calls


def _host(kernel: str) -> dict:
    return {"numba": Runner(getattr(numba, kernel))}
