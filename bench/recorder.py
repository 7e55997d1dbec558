"""The state of one benchmark run under pytest, from its plan to its report."""

import os
import re
import shlex
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numba
import pytest
lazy from hotkernels.reports import publish, summary
lazy from hotkernels.reports.analysis import eligibility

from hotkernels.results import Run
from hotkernels.timing import conditions

from . import benchmark_row, data, plan
from .machine import facts, limits
from .progress import Progress
from .studies import StudyOptions
from .suite import Suite
lazy from .studies.training.races import design_for, splits_for

# pytest-benchmark's options that are about its tables, each with any longer ones that it begins.
TABLE_OPTIONS = re.compile(
    "--benchmark-(columns|sort|group-by|name|time-unit|histogram|verbose|compare|cprofile)"
)


class Recorder:
    """A pytest plugin. The benchmark tests reach it through the `recorder` fixture."""

    def __init__(self, config: pytest.Config) -> None:
        self.config, self.option = config, config.option
        self._progress = Progress(config, self.option.benchmark_only and self.option.verbose <= 0)
        config.pluginmanager.register(self._progress)
        self.say = self._progress.say
        self.timing = not self.option.benchmark_disable or self.option.benchmark_enable
        if numba.config.DISABLE_JIT:
            raise pytest.UsageError(
                "unset NUMBA_DISABLE_JIT: with it there is no Numba form to run"
            )
        self.study_options = _study_options(config, self.say)
        _require_writable(self.option.report_dir)
        self.run = Run(
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            command=shlex.join(_command(config)),
            profile=self.option.profile,
            machine=facts.describe(),
        )
        self._summary: list[str] = []
        self._heading = ""
        conditions.settle_allocator()
        self.suite = suite = Suite()
        config.add_cleanup(suite.close)
        suite.add_own_forms()
        suite.add_peers(full=self.option.profile == "full")
        suite.add_files(self.option.impl, self.option.deadline, self.option.report_dir / "failures")
        kernels = [checks.kernel for checks in suite.kernels.values()]
        planned = plan.plan(kernels, self.option.profile, self.run.machine.cores)
        self.cases = {case.id: case for case in planned}

    def announce(self, heading: str) -> None:
        if heading != self._heading:
            self._heading = heading
            self.say(heading)

    def measure_limits(self) -> None:
        limits.raise_in(self.run, {case.threads for case in self.cases.values()})

    def pytest_report_header(self) -> list[str]:
        return [f"problem: {problem}" for problem in self.suite.problems]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Any:
        """Undoes any reordering: the columns of an input must run together to be interleaved."""
        places = {item: place for place, item in enumerate(items)}
        yield
        items.sort(key=lambda item: places.get(item, len(places)))

    def pytest_deselected(self) -> None:
        self.run.selection = f"-k {self.option.keyword}" if self.option.keyword else "deselection"

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        named = [
            Path(argument).name for argument in self.config.args if ".py" in Path(argument).name
        ]
        if named and not self.run.selection:
            self.run.selection = " ".join(named)

    def pytest_keyboard_interrupt(self) -> None:
        self.run.interrupted = True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """A failure that no check recorded, such as a study's, must show on the page too."""
        crash = getattr(report.longrepr, "reprcrash", None)
        if report.failed and crash and not crash.message.startswith("Failed: "):
            problem = f"{report.head_line}: {crash.message.splitlines()[0]}"
            self.suite.problems.append(problem)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        run, suite = self.run, self.suite
        suite.close()
        run.interrupted |= bool(session.shouldfail or session.shouldstop)
        run.kernels = [c.result for c in suite.kernels.values() if c.result.checks]
        run.problems = suite.problems
        run.absent = suite.absent
        run.seconds = self._progress.seconds
        run.peak_memory_bytes = conditions.peak_resident_bytes()
        if eligibility.run_failed(run) and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        if self.timing and (run.kernels or run.studies or run.vector_math or run.jobs):
            self.say("drawing the report")
            findings = publish.publish(run, self.option.report_dir)
            self._summary = [summary.for_terminal(run, findings), ""]
            self._summary.append(f"Report: {(self.option.report_dir / 'index.html').resolve()}")
        else:
            self._summary = [f"- {problem}" for problem in run.problems]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Any:
        """Last of all, below pytest-benchmark's long tables if those were asked for."""
        if (
            self.option.benchmark_only
            and self.option.verbose <= 0
            and not _tables_asked(self.config)
        ):
            benchmark_row.hide_tables(self.config)
        try:
            return (yield)
        finally:
            if self._summary:
                terminalreporter.section("hotkernels")
                terminalreporter.write_line("\n".join(self._summary))


def _study_options(config: pytest.Config, progress: Any) -> StudyOptions:
    """Bad data is refused now, not after minutes of timing."""
    options = StudyOptions.typed(config.option, progress, advising=False)
    if options.data or options.classes or options.label_column or options.target:
        try:
            splits_for(options)
            design_for(options)
        except data.DataError as error:
            raise pytest.UsageError(str(error)) from error
    return options


def _require_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise pytest.UsageError(
            f"cannot write to --report-dir {folder}: {error.strerror}"
        ) from error


def _command(config: pytest.Config) -> list[str]:
    plugins = config.invocation_params.plugins or ()
    told = next((plugin.words for plugin in plugins if hasattr(plugin, "words")), None)
    return told or ["pytest", *map(str, config.invocation_params.args)]


def _tables_asked(config: pytest.Config) -> bool:
    """By the user: our own configuration only sets how they look."""
    words = [*_command(config), *os.environ.get("PYTEST_ADDOPTS", "").split()]
    return any(map(TABLE_OPTIONS.match, words))
