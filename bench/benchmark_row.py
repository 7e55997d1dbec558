"""A row of pytest-benchmark's table that is filled later, when its case is interleaved.

All of pytest-benchmark's private names that this project uses are in this file.
"""

from typing import Any

from hotkernels.results import Timing
from hotkernels.runner import Call, Clock


class Row:
    def __init__(self, benchmark: Any, group: str) -> None:
        self._fixture = benchmark
        self.least_blocks: int = benchmark._min_rounds
        self.least_round_seconds: float = benchmark._min_time
        benchmark.group = group
        benchmark.pedantic(lambda: None)
        benchmark.stats.stats.data.clear()
        benchmark.has_error = True  # until it is filled: a cut-off row must not look normal

    def clock(self, call: Call) -> Clock:
        """pytest-benchmark's own loop, with the timer and GC setting that the user chose."""
        return self._fixture._make_runner(call, (), {})

    def fill(self, timing: Timing) -> None:
        """Each block becomes one of pytest-benchmark's rounds."""
        self._fixture.stats.iterations = timing.calls_per_block
        for seconds in timing.blocks:
            self._fixture.stats.stats.update(seconds)
        self._fixture.has_error = False


def hide_tables(config: Any) -> None:
    """Unlike `--benchmark-quiet`, this leaves its messages, such as where a run was saved."""
    config._benchmarksession.quiet = True


def forgo(benchmark: Any) -> None:
    """For a test that fails or times nothing: no row, and no warning of an unused fixture."""
    benchmark._mode = "checked only"
