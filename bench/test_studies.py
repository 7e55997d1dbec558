"""One test per study. Studies keep their own clocks, so they add no row to the table."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest
from hotkernels.bench import benchmark_row, jobs, vector_math
from hotkernels.bench.discovery import modules_with
from hotkernels.bench.recorder import Recorder

from hotkernels.timing import conditions

STUDIES = modules_with("run", "hotkernels.bench.studies")


@contextmanager
def _studying(benchmark: Any, recorder: Recorder, name: str) -> Iterator[None]:
    benchmark_row.forgo(benchmark)  # asking for the fixture is what lets --benchmark-only run this
    if not recorder.timing:
        pytest.skip("a study is all timing")
    recorder.announce(f"study: {name}")
    with conditions.limited_to(1):
        yield
    conditions.release_memory()


def test_vector_math(benchmark: Any, recorder: Recorder) -> None:
    with _studying(benchmark, recorder, "vector_math"):
        recorder.run.vector_math = vector_math.measure()


def test_jobs(benchmark: Any, recorder: Recorder) -> None:
    with _studying(benchmark, recorder, "jobs"):
        recorder.run.jobs = jobs.measure(jobs.PLANS[recorder.run.profile])


@pytest.mark.parametrize("name", STUDIES)
def test_study(benchmark: Any, recorder: Recorder, name: str) -> None:
    with _studying(benchmark, recorder, name):
        recorder.run.studies[name] = STUDIES[name].run(recorder.study_options)
