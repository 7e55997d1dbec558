"""One test per kernel, input and column. It checks agreement; its input's teardown then times."""

from collections.abc import Iterator
from typing import Any

import pytest

from bench import benchmark_row, conditions, first_call, plan
from bench.heat import Heat
from bench.plugin import RECORDER
from bench.recorder import Recorder
from bench.subject import Broken
from reports import wording


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    recorder: Any = metafunc.config.pluginmanager.get_plugin(RECORDER)
    pairs = [
        (case.id, column)
        for case in recorder.cases.values()
        for column in recorder.suite.contests[case.kernel].columns
    ]
    metafunc.parametrize(("heat", "column"), pairs, indirect=["heat"], scope="module")


@pytest.fixture(scope="module")
def machine_limits(recorder: Recorder) -> Iterator[None]:
    if recorder.timing:
        recorder.announce("the machine's limits")
        recorder.measure_limits()
    yield
    recorder.suite.close()
    if recorder.timing and not recorder.run.interrupted:
        recorder.measure_limits()


@pytest.fixture(scope="module")
def heat(request: Any, recorder: Recorder, machine_limits: None) -> Iterator[Heat]:
    planned = recorder.cases[request.param]
    contest = recorder.suite.contests[planned.kernel]
    recorder.announce(planned.kernel + (f", {planned.threads} threads" * (planned.threads > 1)))
    recorder.suite.use_threads(planned.threads)
    with conditions.limited_to(planned.threads):
        try:
            heat = Heat(contest, planned)
        except Broken as error:
            problem = f"{planned.kernel}: its inputs or reference {error}"
            recorder.suite.problems += [problem] * (problem not in recorder.suite.problems)
            pytest.fail(problem, pytrace=False)
        yield heat
        if not recorder.run.interrupted:
            heat.run(plan.BLOCKS[recorder.run.profile])
            wanted = recorder.run.profile == "full" and "numba" in heat.case.timings
            if wanted and not any(call.fresh_process for call in contest.result.first_calls):
                contest.result.first_calls += first_call.in_fresh_processes(contest)
    heat.release()
    conditions.release_memory()


def test_kernel(benchmark: Any, heat: Heat, column: str) -> None:
    already_failed = bool(heat.contest.failures(column))
    obstacle = heat.admit(column)
    if not obstacle and benchmark.enabled:
        heat.rows[column] = benchmark_row.Row(benchmark, heat.case.id)
        return
    benchmark_row.forgo(benchmark)
    if (failures := heat.contest.failures(column)) and not already_failed:
        pytest.fail(wording.failure(failures[0]), pytrace=False)
    if obstacle:
        pytest.skip(obstacle)
