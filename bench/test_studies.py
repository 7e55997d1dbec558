"""One test per study. Studies keep their own clocks, so they add no row to the table."""

from typing import Any

import pytest
from hotkernels.bench import benchmark_row
from hotkernels.bench.discovery import modules_with
from hotkernels.bench.recorder import Recorder

from hotkernels.timing import conditions

STUDIES = modules_with("run", "hotkernels.bench.studies")


@pytest.mark.parametrize("name", STUDIES)
def test_study(benchmark: Any, recorder: Recorder, name: str) -> None:
    benchmark_row.forgo(benchmark)  # asking for the fixture is what lets --benchmark-only run this
    if not recorder.timing:
        pytest.skip("a study is all timing")
    recorder.announce(f"study: {name}")
    with conditions.limited_to(1):
        recorder.run.studies[name] = STUDIES[name].run(recorder.study_options)
    conditions.release_memory()
