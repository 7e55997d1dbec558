"""Figures of the tuned runs."""

from collections.abc import Mapping, Sequence
from functools import partial

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from hotkernels.results.tradeoffs import Comparison, Form, Method, Metric, merit

from .. import figures
from ..analysis.critical_batch import CriticalBatch
from ..analysis.frontier import arrivals, frontier
from ..analysis.time_to_target import Entry, Standings
from . import words
from .axes import GREY, by_batch, log_axis, mark_target, panel, score_axis

ByForm = Mapping[Form, Standings]

METHOD_COLOURS = ("#999933", "#AA3377", "#332288")  # Paul Tol's: single rows, mini-batches, GD
GRID_MARKS = {
    "chosen": {"marker": "o", "color": "#332288", "markersize": 6.5},
    "reached": {"marker": "o", "color": "#332288", "markersize": 4.5, "fillstyle": "none"},
    "stopped": {"marker": ".", "color": "#999999", "markersize": 5},
    "not reached": {"marker": "s", "color": GREY, "markersize": 4.5, "fillstyle": "none"},
    "diverged": {"marker": "x", "color": "#b00020", "markersize": 5},
}


def curves(study: Comparison, by_form: ByForm, metric: Metric) -> Markup:
    """A score against time, for the seed with the middle time of those with a curve."""
    name = words.METRICS[metric]
    figure, axes = panel(
        words.sentence(f"{name} over time")[:-1], "wall time", f"validation {name}"
    )
    for form, standings in by_form.items():
        for entry, colour in zip(standings.entries[::-1], METHOD_COLOURS[::-1], strict=False):
            runs = sorted((run for run in entry.attempts if run.curve), key=lambda run: run.seconds)
            if not runs:
                continue
            curve = runs[len(runs) // 2].curve
            axes.plot(
                [point.seconds for point in curve],
                np.array(
                    [point.loss if metric == "log-loss" else point.of(metric) for point in curve],
                    float,
                ),
                "-" if form == "numba" else "--",
                marker="o" if len(curve) == 1 else "",
                color=colour,
                linewidth=1.7 if form == "numba" else 1,
                label=words.method(entry.size, study.task) if form == "numba" else None,
            )
    log_axis(axes.xaxis, "seconds")
    score_axis(axes, metric)
    if metric == "log-loss":
        log_axis(axes.yaxis)
    if metric == study.task.metric:
        mark_target(axes, study.target.value or 0)
    figure.legend(loc="outside lower center", ncols=3, columnspacing=1.2, handlelength=1.4)
    return figures.image(figure, f"Validation {name} against wall time for each method and form")


def time_to_target(study: Comparison, by_form: ByForm) -> Markup:
    title = f"Time to {words.goal(study)}"
    figure, axes = by_batch(title, "wall time", _sizes(study.methods))
    for form, standings in by_form.items():
        colour, entries = figures.COLOURS[form], standings.entries
        medians = [entry.seconds if entry.arrives else np.nan for entry in entries]
        axes.plot(_sizes(study.methods), medians, color=colour, label=words.FORMS[form])
        _seeds(axes, entries, "seconds", colour)
        leaders = np.array([(entry.size, entry.seconds) for entry in standings.leaders])
        axes.plot(*leaders.T, "o", color=colour, markersize=10, fillstyle="none")
    log_axis(axes.yaxis, "seconds")
    axes.legend()
    return figures.image(figure, "Time to the target against batch size, for each form and seed")


def updates_to_target(standings: Standings, fit: CriticalBatch | None) -> Markup:
    sizes = [entry.size for entry in standings.entries]
    figure, axes = by_batch("Updates to the target", "updates", sizes)
    _seeds(axes, standings.entries, "updates", figures.COLOURS["numba"])
    if fit:
        smooth = np.geomspace(1, max(sizes), 50)
        axes.plot(smooth, fit.updates(smooth), color="#332288", linewidth=1.2, label="S + E/B")
        if fit.trusted:
            label = f"critical size, {fit.size:,.0f}"
            axes.axvspan(fit.low, fit.high, color="#332288", alpha=0.12, linewidth=0, label=label)
        axes.legend()
    log_axis(axes.yaxis)
    return figures.image(figure, "Updates to the target against batch size, with the fitted curve")


def throughput(study: Comparison, by_form: ByForm) -> Markup:
    figure, axes = by_batch("Throughput", "examples per second", _sizes(study.methods))
    for form, standings in by_form.items():
        rates = [entry.rows_per_second if entry.attempts else np.nan for entry in standings.entries]
        colour, label = figures.COLOURS[form], words.FORMS[form]
        axes.plot(_sizes(study.methods), rates, ".-", color=colour, label=label)
    log_axis(axes.yaxis)
    axes.legend()
    return figures.image(figure, "Examples per second against batch size for each form")


def speed_and_score(study: Comparison, standings: Standings) -> Markup:
    metric, name = study.task.metric, words.METRICS[study.task.metric]
    figure, axes = panel(f"Speed/{name} frontier", "wall time", f"validation {name}")
    target, entries = study.target.value or 0, standings.entries
    by_merit = partial(merit, metric)
    top = max(target, study.target.ceiling, key=by_merit)
    bottom = min(target, (study.target.guess + top) / 2, key=by_merit)
    levels = sorted({target, *np.linspace(bottom, top, 20)}, key=by_merit)
    shade, scale = matplotlib.colormaps["viridis"], LogNorm(1, entries[-1].size * 2)
    for entry in entries:
        line = np.array(arrivals(entry, levels, metric)).reshape(-1, 3)
        axes.plot(line[:, 0], line[:, 1], color=shade(scale(entry.size)), linewidth=1)
        if len(line) and entry in (entries[0], entries[-1]):
            label = "GD" if entry.size > 1 else "1"
            axes.annotate(label, tuple(line[0, :2]), (3, 0), textcoords="offset points", color=GREY)
    best = frontier(entries, levels, metric)
    axes.plot(*np.array(best).reshape(-1, 3).T[:2], ".-", color="#1c1c1c", linewidth=2)
    for seconds, score, size in best[::-2]:
        place = seconds, score
        axes.annotate(str(size), place, (-5, 1), textcoords="offset points", ha="right", size=8.5)
    axes.margins(x=0.1)
    log_axis(axes.xaxis, "seconds")
    score_axis(axes, metric)
    mark_target(axes, target)
    return figures.image(figure, "The least time to each score, and the batch size that took it")


def step_grid(methods: Sequence[Method]) -> Markup:
    figure, axes = by_batch("Steps tried", "step", _sizes(methods))
    cells: dict[str, list[tuple[int, float]]] = {kind: [] for kind in GRID_MARKS}
    for method in methods:
        for trial in method.trials:
            chosen = trial.outcome == "reached" and trial.step == method.step
            cells["chosen" if chosen else trial.outcome].append((method.batch_size, trial.step))
    for kind, places in cells.items():
        if places:
            axes.plot(*np.array(places).T, linestyle="", label=kind)[0].set(**GRID_MARKS[kind])
    log_axis(axes.yaxis)
    figure.legend(
        loc="outside lower center", ncols=5, columnspacing=0.3, handletextpad=0, handlelength=1.3
    )
    return figures.image(figure, "The outcome of every step tried at every batch size")


def _sizes(methods: Sequence[Method]) -> list[int]:
    return [method.batch_size for method in methods]


def _seeds(axes: Axes, entries: Sequence[Entry], measure: str, colour: str) -> None:
    for outcome, marker in (("reached", "."), ("not reached", "^"), ("diverged", "x")):
        runs = [(entry.size, run) for entry in entries for run in entry.attempts]
        places = [(size, getattr(run, measure)) for size, run in runs if run.outcome == outcome]
        axes.plot(*np.array(places).T, marker=marker, linestyle="", color=colour, markersize=4.5)
