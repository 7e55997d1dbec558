"""Tells how far a run has come, in few lines however long it takes."""

import time
from contextlib import nullcontext
from typing import Any

import pytest

LEAST_PAUSE = 10  # seconds between lines of a log; later ones come further apart


class Progress:
    """A pytest plugin. With `brief` it takes the place of pytest's dot for each test."""

    def __init__(self, config: pytest.Config, brief: bool) -> None:
        self._config, self._brief, self._start = config, brief, time.monotonic()
        self._next_line = 0.0
        self._planned = self._begun = 0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def say(self, message: str) -> None:
        """On a screen one line is rewritten, and a log gets a new one now and then."""
        terminal = self._config.pluginmanager.get_plugin("terminalreporter")
        capture = self._config.pluginmanager.get_plugin("capturemanager")
        if not terminal:
            return
        line = f"[{self.seconds:4.0f} s, {self._begun} of {self._planned}] {message}"
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            if not self._brief:
                terminal.write(f"\n{line} ", flush=True)
            elif terminal.isatty():
                width = self._config.get_terminal_writer().fullwidth - 1
                terminal.write(f"\r{line:{width}.{width}}", flush=True)
            elif self.seconds >= self._next_line:
                self._next_line = self.seconds + max(LEAST_PAUSE, self.seconds / 2)
                terminal.write(f"{line}\n", flush=True)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._planned = len(session.items)
        if self._brief and (terminal := self._config.pluginmanager.get_plugin("terminalreporter")):
            terminal.showfspath = False

    def pytest_runtest_logstart(self) -> None:
        self._begun += 1

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> Any:
        status = yield
        return (status[0], "", "") if self._brief and not report.failed else status
