"""One test per kernel, input and column. It checks agreement; its input's teardown then times."""

from collections.abc import Iterator
from typing import Any

import pytest
from hotkernels.bench import benchmark_row, first_call, plan
from hotkernels.bench.plugin import RECORDER
from hotkernels.bench.precompile import Wanted, precompile
from hotkernels.bench.recorder import Recorder
from hotkernels.bench.timed_case import TimedCase
lazy from hotkernels.reports import wording

from hotkernels.runner import CallFailed
from hotkernels.timing import conditions


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    recorder: Any = metafunc.config.pluginmanager.get_plugin(RECORDER)
    pairs = [
        (case.id, column)
        for case in recorder.cases.values()
        for column in recorder.suite.kernels[case.kernel].columns
    ]
    metafunc.parametrize(("timed", "column"), pairs, indirect=["timed"], scope="module")


@pytest.fixture(scope="module")
def compiled(request: Any, recorder: Recorder) -> None:
    tests = (item for item in request.session.items if "timed" in item.fixturenames)
    chosen = (test.callspec.params for test in tests)
    pairs = ((recorder.cases[params["timed"]], params["column"]) for params in chosen)
    wanted = dict.fromkeys(Wanted(case.kernel, column, case.dtype) for case, column in pairs)
    recorder.announce("compiling, which takes a minute the first time")
    precompile(recorder.suite, wanted)


@pytest.fixture(scope="module")
def machine_limits(recorder: Recorder, compiled: None) -> Iterator[None]:
    if recorder.timing:
        recorder.announce("the machine's limits")
        recorder.measure_limits()
    yield
    recorder.suite.name_blas()
    recorder.suite.close()
    if recorder.timing and not recorder.run.interrupted:
        recorder.measure_limits()


@pytest.fixture(scope="module")
def timed(request: Any, recorder: Recorder, machine_limits: None) -> Iterator[TimedCase]:
    planned = recorder.cases[request.param]
    checks = recorder.suite.kernels[planned.kernel]
    recorder.announce(planned.kernel + (f", {planned.threads} threads" * (planned.threads > 1)))
    recorder.suite.use_threads(planned.threads)
    with conditions.limited_to(planned.threads):
        try:
            timed = TimedCase(checks, planned)
        except CallFailed as error:
            problem = f"{planned.kernel}: its inputs or reference {error}"
            recorder.suite.problems += [problem] * (problem not in recorder.suite.problems)
            pytest.fail(problem, pytrace=False)
        yield timed
        if not recorder.run.interrupted:
            timed.run(plan.BLOCKS[recorder.run.profile])
            wanted = recorder.run.profile == "full" and "numba" in timed.case.timings
            if wanted and not any(call.fresh_process for call in checks.result.first_calls):
                checks.result.first_calls += first_call.in_fresh_processes(checks)
    timed.release()
    conditions.release_memory()


def test_kernel(benchmark: Any, timed: TimedCase, column: str) -> None:
    already_failed = bool(timed.checks.failures(column))
    obstacle = timed.admit(column)
    if not obstacle and benchmark.enabled:
        timed.rows[column] = benchmark_row.Row(benchmark, timed.case.id)
        return
    benchmark_row.forgo(benchmark)
    if (failures := timed.checks.failures(column)) and not already_failed:
        pytest.fail(wording.failure(failures[0]), pytrace=False)
    if obstacle:
        pytest.skip(obstacle)
