"""The pytest plugin: the options, and which folders a command collects.

Plain `pytest` loads this too, so the measuring code is imported only for a benchmark run.
"""

from pathlib import Path
from typing import Any

import pytest

from . import environment, options
lazy from .recorder import Recorder

environment.prepare()

FOLDER = Path(__file__).resolve().parent
RECORDER = "hotkernels-recorder"


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_run(parser.getgroup("hotkernels").addoption)


def pytest_configure(config: pytest.Config) -> None:
    """Plain `pytest` runs the tests; any `--benchmark-…` option brings in the benchmarks."""
    if config.args_source == pytest.Config.ArgsSource.TESTPATHS:
        asked = any(str(word).startswith("--benchmark-") for word in config.invocation_params.args)
        if config.getoption("benchmark_only"):
            config.args = [str(FOLDER)]
        elif asked and not config.getoption("benchmark_skip"):
            config.args.append(str(FOLDER))


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    paths = [(config.invocation_params.dir / a.partition("::")[0]).resolve() for a in config.args]
    if any(FOLDER.is_relative_to(path) or path.is_relative_to(FOLDER) for path in paths):
        config.pluginmanager.register(Recorder(config), RECORDER)


@pytest.fixture(scope="session")
def recorder(pytestconfig: pytest.Config) -> Any:
    return pytestconfig.pluginmanager.get_plugin(RECORDER)


def pytest_benchmark_update_machine_info(machine_info: dict[str, Any]) -> None:
    machine_info["node"] = ""  # saved runs get shared; the host name is nobody's business
