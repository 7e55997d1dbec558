"""Assembles the sections into one offline HTML file."""

import importlib
import pkgutil

import jinja2

from reports import figures, sections, text
from reports.results import Run

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(seconds=text.seconds, times=text.times, percent=text.percent)


def render(run: Run) -> str:
    names = [info.name for info in pkgutil.iter_modules(sections.__path__)]
    modules = {name: importlib.import_module(f"reports.sections.{name}") for name in names}
    ordered = sorted((module.ORDER, name) for name, module in modules.items())
    with figures.style():
        built = {name: modules[name].build(run) for _, name in ordered}
    shown = {name: section for name, section in built.items() if section}
    bodies = {
        name: TEMPLATES.get_template(f"{name}.html").render(section.context)
        for name, section in shown.items()
    }
    return TEMPLATES.get_template("page.html").render(run=run, sections=shown, bodies=bodies)
