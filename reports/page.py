"""Assembles the sections into one offline HTML file."""

import importlib
import pkgutil
from pathlib import Path

import jinja2

from hotkernels.results import Run

from . import figures, listings, sections, text, wording
from .sections import Section

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(seconds=text.seconds, times=text.times, percent=text.percent)
TEMPLATES.filters.update(memory=text.memory, interval=wording.interval, size=wording.size)
TEMPLATES.filters.update(relative=wording.relative, spread=wording.spread, against=wording.against)
TEMPLATES.filters.update(count=wording.count)
TEMPLATES.globals.update(colours=figures.COLOURS)

MOST_FINDINGS = 5
FIRST_TO_OPEN = ("agreement", "yours", "ladder", "advice", "sgd_vs_gd")  # then in page order


def render(run: Run) -> str:
    return assemble(run, build(run))


def build(run: Run) -> dict[str, Section]:
    """The sections that this run has anything for, in the page's order."""
    names = [info.name for info in pkgutil.iter_modules(sections.__path__)]
    modules = {name: importlib.import_module(f"{sections.__name__}.{name}") for name in names}
    ordered = sorted((module.ORDER, name) for name, module in modules.items())
    with figures.style():
        return {name: section for _, name in ordered if (section := modules[name].build(run))}


def assemble(run: Run, shown: dict[str, Section]) -> str:
    bodies = {
        name: TEMPLATES.get_template(f"{name}.html").render(section.context)
        for name, section in shown.items()
    }
    return TEMPLATES.get_template("page.html").render(
        run=run,
        sections=shown,
        bodies=bodies,
        warnings=warnings(run),
        headlines=_headlines(shown),
        picture=next((section.picture for section in shown.values() if section.picture), None),
        source_css=listings.CSS,
    )


def findings(shown: dict[str, Section]) -> list[str]:
    """Those that open the page."""
    return [finding for _, finding in _headlines(shown)]


def _headlines(shown: dict[str, Section]) -> list[tuple[str, str]]:
    """Each with its section's name. An alarm is never left out for good news."""
    names = dict.fromkeys([*(name for name in FIRST_TO_OPEN if name in shown), *shown])
    return [
        (name, finding)
        for name in sorted(names, key=lambda name: not shown[name].alarming)
        for finding in shown[name].findings[: shown[name].headlines]
    ][:MOST_FINDINGS]


def warnings(run: Run) -> list[str]:
    """What a reader must know before trusting anything else."""
    notes = [f"Problem: {problem}" for problem in run.problems]
    if run.interrupted:
        notes.append("This run was interrupted: it shows only what had finished.")
    if run.selection:
        notes.append(f"This run was filtered ({run.selection}): it shows only what was selected.")
    if run.machine.blas_held_back:
        notes.append(
            f"The environment overrides BLAS's choice of kernel ({run.machine.blas_held_back}). "
            "That can slow NumPy and flatter the rest: unset it before you quote a speed-up."
        )
    return notes
