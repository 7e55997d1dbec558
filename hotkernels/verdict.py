"""What `check` and `benchmark` return."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

lazy import pandas as pd
lazy from matplotlib.figure import Figure

from hotkernels.results import Case, KernelResult, Run
from hotkernels.timing.intervals import MARGIN, Ratio, geometric_mean, speedup
lazy from hotkernels.bench.machine import facts
lazy from hotkernels.reports import publish, verdict_plot, verdicts

type Function = Callable[..., Any]


class Failure(str):
    """Its text, with the `probe` and the smallest failing call that was found."""

    probe: str
    args: tuple
    kwargs: dict[str, Any]


@dataclass(frozen=True)
class Rewrite:
    """`tried` and `dropped` count the probes by name."""

    name: str
    function: Function
    failures: list[Failure]
    notes: list[str]
    tried: dict[str, int]
    dropped: dict[str, int]

    @property
    def ok(self) -> bool:
        return not self.failures


@dataclass(frozen=True, repr=False)
class Verdict:
    """True if every rewrite agrees with the reference."""

    rewrites: list[Rewrite]
    record: KernelResult

    @property
    def ok(self) -> bool:
        return all(rewrite.ok for rewrite in self.rewrites)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return verdicts.as_text(self)

    def _repr_html_(self) -> str:
        return verdicts.as_html(self)

    def to_markdown(self) -> str:
        return verdicts.as_markdown(self)


@dataclass(frozen=True, repr=False)
class Benchmark(Verdict):
    """A verdict, and the timings of the functions that agree."""

    started: str
    seconds: float

    def speedup(self, rewrite: Function | str, size: int | None = None) -> Ratio:
        """Over the reference, with a 95% interval. Without a size, the geometric mean of all."""
        found, baseline = self._find(rewrite), self.record.baseline
        if not found.ok:
            raise ValueError(
                f"{found.name} has no speed-up, since it is wrong:\n{found.failures[0]}"
            )
        ratios = []
        for case in self._cases(size):
            if reason := case.untimed.get(found.name) or case.untimed.get(baseline):
                raise ValueError(f"{found.name} has no speed-up at size {case.n:,}: {reason}")
            ratios.append(speedup(case.timings[baseline].blocks, case.timings[found.name].blocks))
        return geometric_mean(ratios)

    def assert_faster(
        self, rewrite: Function | str, by: float = 1, size: int | None = None
    ) -> None:
        """It must agree, and the whole interval of its speed-up lie beyond `by`."""
        __tracebackhide__ = True
        found = self._find(rewrite)
        if not found.ok or any(
            case.untimed.keys() & {found.name, self.record.baseline} for case in self._cases(size)
        ):
            raise AssertionError(f"{found.name} was not timed\n\n{self}")
        ratio = self.speedup(rewrite, size)
        if ratio.low < (MARGIN if 1 <= by < MARGIN else by):
            raise AssertionError(
                f"{found.name} is not shown to be {f'{by:g}× ' * (by != 1)}faster than "
                f"{self.record.baseline}: its speed-up is {ratio}\n\n{self}"
            )

    def to_frame(self) -> pd.DataFrame:
        """A row for each function and size. What was not timed has NaN."""
        return pd.DataFrame(verdicts.measurements(self))

    def plot(self) -> Figure:
        return verdict_plot.figure(self)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Writes the files of a run, keeping any earlier ones. Returns the page."""
        run = Run(
            started=self.started,
            seconds=self.seconds,
            command="hotkernels.benchmark(…)",
            profile="default",
            machine=facts.describe(),
            kernels=[self.record],
        )
        Path(folder).mkdir(parents=True, exist_ok=True)
        publish.publish(run, Path(folder))
        return Path(folder, "index.html")

    def _find(self, rewrite: Function | str) -> Rewrite:
        for each in self.rewrites:
            if rewrite is each.function or rewrite in (each.name, each.function):
                return each
        names = ", ".join(each.name for each in self.rewrites)
        raise ValueError(f"{rewrite!r} is not one of the rewrites: {names}")

    def _cases(self, size: int | None) -> list[Case]:
        cases = [case for case in self.record.cases if size in (None, case.n)]
        if not cases:
            raise ValueError(
                f"size must be one of {[case.n for case in self.record.cases]}, not {size}"
            )
        return cases
