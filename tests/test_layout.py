"""Data flows one way, and nothing lists the kernels."""

import ast
import tomllib
from pathlib import Path

import pytest

from bench.discovery import modules_with

ROOT = Path(__file__).parent.parent
# The plugin's and the command line's own files, which show what was measured.
RENDERING = {"cli.py", "check.py", "recorder.py", "test_kernels.py"}


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [("impls", {"bench", "reports"}), ("reports", {"impls", "bench"}), ("bench", {"reports"})],
)
def test_import_directions(package, forbidden):
    files = list((ROOT / package).rglob("*.py"))
    offences = [
        (file.name, name)
        for file in files
        for name in imports_of(file)
        if name.partition(".")[0] in forbidden
        and not (
            package == "bench" and (file.name in RENDERING or name.startswith("reports.results"))
        )
    ]
    assert files
    assert offences == []


def test_installing_does_not_touch_other_projects_test_runs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert "pytest11" not in project.get("entry-points", {})


def test_the_studies_are_found_without_their_machinery():
    import bench.studies.training.run  # noqa: F401  (gives its package an attribute `run`)

    assert list(modules_with("run", "bench.studies")) == ["batch_size", "sgd_vs_gd", "showcase"]
