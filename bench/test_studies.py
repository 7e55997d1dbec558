"""One test per study. Studies keep their own clocks, so they add no row to the table."""

from typing import Any

import pytest

from bench import benchmark_row, conditions
from bench.discovery import modules_with
from bench.recorder import Recorder

STUDIES = modules_with("run", "bench.studies")


@pytest.mark.parametrize("name", STUDIES)
def test_study(benchmark: Any, recorder: Recorder, name: str) -> None:
    benchmark_row.forgo(benchmark)  # asking for the fixture is what lets --benchmark-only run this
    if not recorder.timing:
        pytest.skip("a study is all timing")
    recorder.announce(f"study: {name}")
    with conditions.limited_to(1):
        recorder.run.studies[name] = STUDIES[name].run(recorder.study_options)
    conditions.release_memory()
