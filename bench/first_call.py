"""What the Numba form's first call costs in a new process: from an empty cache, then a warm one."""

import functools
import os
import tempfile

from bench.contest import Contest
from bench.subject import Subject
from bench.worker import Worker
from reports.results import FirstCall

DEADLINE = 600


def in_fresh_processes(contest: Contest, dtype: str = "float64") -> list[FirstCall]:
    arguments, calls = contest.hard_inputs(dtype)[0].expectation.arguments, []
    with tempfile.TemporaryDirectory() as cache:
        for cached in (False, True):
            worker = Worker(functools.partial(_host, contest.kernel.name, cache), DEADLINE)
            try:
                seen = worker.call("numba", "observe", arguments, contest.parameters, 1, [])
            finally:
                worker.close()
            seconds = seen.seconds[0]
            calls.append(
                FirstCall(
                    column="numba", dtype=dtype, seconds=seconds, cached=cached, fresh_process=True
                )
            )
    return calls


def _host(kernel: str, cache: str) -> dict:
    os.environ["NUMBA_CACHE_DIR"] = cache
    from numba.core import config

    from impls import numba

    config.reload_config()
    return {"numba": Subject(getattr(numba, kernel))}
