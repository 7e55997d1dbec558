"""Data flows one way, and the package takes nothing that is its users'."""

import ast
import importlib.util
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hotkernels.bench.discovery import modules_with

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = ("hotkernels", "impls", "bench", "reports")
NUMBA_LAYERS = ("runtime", "linalg", "simd", "compiler")


def package_of(file):
    parts = file.relative_to(ROOT).parts[:-1]
    return ".".join(("hotkernels", *parts) if parts[0] in ("bench", "reports") else parts)


def eager_imports_of(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import) and not node.is_lazy:
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.is_lazy:
            name = "." * node.level + (node.module or "")
            module = importlib.util.resolve_name(name, package_of(file))
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("impls", ["hotkernels"]),
        (
            "hotkernels",
            ["impls", "numba", "pytest", "sklearn", "hotkernels.bench", "hotkernels.reports"],
        ),
        ("reports", ["impls", "hotkernels.bench"]),
        ("bench", ["hotkernels.reports"]),
        *(
            (f"impls/numba/{layer}", [f"impls.numba.{above}" for above in NUMBA_LAYERS[:place]])
            for place, layer in enumerate(NUMBA_LAYERS)
            if place
        ),
    ],
)
def test_import_directions(folder, forbidden):
    # A run writes advice.py to reports/out, which is no package.
    files = [f for f in (ROOT / folder).rglob("*.py") if f.with_name("__init__.py").exists()]
    imports = [(f.name, name) for f in files for name in eager_imports_of(f)]
    assert imports
    assert [pair for pair in imports if pair[1].startswith(tuple(forbidden))] == []


def test_every_package_is_installed_under_one_of_our_two_names():
    found = {package_of(file) for name in FOLDERS for file in (ROOT / name).rglob("__init__.py")}
    assert set(PROJECT["tool"]["setuptools"]["packages"]) == found
    assert {name.partition(".")[0] for name in found} == {"hotkernels", "impls"}


def test_installing_does_not_touch_other_projects_test_runs():
    assert "pytest11" not in PROJECT["project"].get("entry-points", {})


def test_importing_loads_nothing_heavy_and_leaves_the_environment_alone():
    code = """
import os, sys
before = dict(os.environ)
from hotkernels import *
print({"numba", "pytest", "sklearn", "matplotlib"} & set(sys.modules), os.environ == before)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set() True"


def test_the_studies_are_found_without_their_machinery():
    import hotkernels.bench.studies.training.run  # noqa: F401  (gives its package a `run`)

    found = modules_with("run", "hotkernels.bench.studies")
    assert list(found) == ["advice", "batch_size", "sgd_vs_gd", "showcase"]
