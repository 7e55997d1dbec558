"""`hotkernels run`."""

import os
from contextlib import suppress
from pathlib import Path

import pytest


def run(words: list[str]) -> int:
    """pytest on our own folder, deaf to the configuration and plugins of the user's project."""
    folder = Path(__file__).resolve().parent
    for setting in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_XDIST_WORKER"):
        os.environ.pop(setting, None)
    isolation = [
        "-c",
        os.devnull,
        f"--rootdir={folder.parent}",
        f"--confcutdir={folder}",
        "--import-mode=importlib",
    ]
    plugins = [
        "--disable-plugin-autoload",
        "-pbenchmark",
        "-photkernels.bench.plugin",
        "-pno:cacheprovider",
    ]
    display = ["--no-header", "--benchmark-columns=median,iqr,rounds", "--benchmark-sort=mean"]
    only = [] if "--benchmark-disable" in words else ["--benchmark-only"]
    arguments = [str(folder), *isolation, *plugins, *display, *only, *words[1:]]
    status = pytest.main(arguments, plugins=[_Typed(["hotkernels", *words])])
    with suppress(OSError):
        Path(".benchmarks").rmdir()  # pytest-benchmark makes it even if it saves nothing
    return int(status)


class _Typed:
    """Tells the recorder the command as the user typed it."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
