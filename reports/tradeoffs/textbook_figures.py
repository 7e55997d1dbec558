"""Figures of one epoch at each batch size."""

from collections.abc import Callable

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hotkernels.results.tradeoffs import Comparison, UntunedRun

from .. import figures
from ..analysis.time_to_target import interval
from . import words
from .axes import by_batch, log_axis, score_axis

# Each is drawn smaller than the one before, so that equal results all stay visible.
TRAINERS = {"sklearn": ("MLPClassifier", 8), "vectorized": ("NumPy", 5), "numba": ("Numba", 2.5)}


def score(study: Comparison) -> Markup:
    metric, name = study.task.metric, words.METRICS[study.task.metric]
    figure, axes = _lines(study, name, f"test {name}", lambda run: run.test.of(metric))
    ours = [run for run in study.textbook.runs if run.trainer == "numba"]
    bounds = np.array([interval(run.test, study.task) for run in ours])
    axes.fill_between([run.batch_size for run in ours], *bounds.T, color="#ddd", zorder=1)
    score_axis(axes, metric)
    return figures.image(figure, f"Test {name} after one epoch against batch size")


def loss(study: Comparison) -> Markup:
    figure, _ = _lines(study, "cross entropy", "test cross entropy (nats)", lambda r: r.test.loss)
    return figures.image(figure, "Test cross entropy after one epoch against batch size")


def seconds(study: Comparison) -> Markup:
    figure, axes = _lines(study, "time", "wall time", lambda run: run.seconds)
    log_axis(axes.yaxis, "seconds")
    return figures.image(figure, "Seconds for one epoch against batch size")


def _lines(
    study: Comparison, title: str, ylabel: str, value: Callable[[UntunedRun], float | None]
) -> tuple[Figure, Axes]:
    sizes = [run.batch_size for run in study.textbook.runs]
    figure, axes = by_batch(f"One epoch: {title}", ylabel, sizes)
    for trainer, (label, size) in TRAINERS.items():
        runs = [run for run in study.textbook.runs if run.trainer == trainer]
        points = np.array([(run.batch_size, value(run)) for run in runs], float)
        colour = figures.COLOURS[trainer]
        axes.plot(*points.T, "o-", color=colour, markersize=size, linewidth=1.2, label=label)
    axes.legend()
    return figure, axes
