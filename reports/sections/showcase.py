"""The models at work: boundaries, fits and learning curves, beside scikit-learn's results."""

import numpy as np
from markupsafe import Markup
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator, PercentFormatter
from numpy.typing import ArrayLike

from hotkernels.results import Run
from hotkernels.results.showcase import SIDE, Deep, Point, Showcase, Trig

from .. import figures
from ..analysis import showcase as findings
from . import Section

ORDER = 70

# Paul Tol's muted palette: safe under colour blindness, and apart from the forms' colours.
CLASS_COLOURS = ("#332288", "#999933", "#44AA99", "#882255", "#555555")


def build(run: Run) -> Section | None:
    if "showcase" not in run.studies:
        return None
    study = Showcase.model_validate(run.studies["showcase"])
    reach = 1.6 * max(map(abs, study.trig.y))
    context = {
        "study": study,
        "findings": findings,
        "side": SIDE,
        "colours": CLASS_COLOURS,
        "binary_fits": [row for p in study.binary.pairs for row in (p.perceptron, p.logistic)],
        "softmax_fits": [row for p in study.softmax.pairs for row in (p.sgd, p.gd)],
        "trig_reach": reach,
        "trig_points": _in_tile(study.trig, study.trig.x, study.trig.y, reach),
        "trig_curves": [
            _in_tile(study.trig, np.linspace(*study.trig.x_range, len(f.curve)), f.curve, reach)
            for f in study.trig.fits
        ],
        "trig_errors": _trig_errors(study.trig),
        "deep_accuracy": _learning_curves(study.deep, "test", "test accuracy"),
        "deep_loss": _learning_curves(study.deep, "cross_entropy", "test cross entropy (nats)"),
    }
    missed = not all(map(findings.matches, study.published))
    return Section("The kernels at work", context, [findings.published(study.published)], missed)


def _in_tile(trig: Trig, x: ArrayLike, y: ArrayLike, reach: float) -> list[Point]:
    """Values far outside the tile are drawn just as far as it takes to look vertical."""
    across = np.interp(np.asarray(x), trig.x_range, (0, SIDE))
    up = (np.clip(np.divide(y, reach), -20, 20) + 1) * SIDE / 2
    return [(round(a), round(b)) for a, b in zip(across, up, strict=True)]


def _trig_errors(trig: Trig) -> Markup:
    figure = figures.panel()
    axes = figure.subplots(subplot_kw={"yscale": "log"})
    axes.plot(trig.validation_errors, "o-", color=CLASS_COLOURS[0], ms=4, label="validation")
    axes.plot(trig.train_errors, "s--", color=CLASS_COLOURS[1], ms=4, label="training")
    k = trig.ours.k
    axes.plot(k, trig.validation_errors[k], "ko", mfc="none", ms=10, label=f"chosen: k = {k}")
    # Exact fits reach 1e-19, which would flatten the part of the curves that matters.
    floor = max(min(trig.train_errors), min(trig.validation_errors) / 1000) / 2
    axes.set(ylim=(floor, max(trig.validation_errors) * 3))
    axes.set(xlabel="k (highest frequency)", ylabel="mean squared error (log scale)")
    axes.yaxis.set(
        major_formatter=FuncFormatter(lambda y, _: f"{y:g}"), minor_locator=NullLocator()
    )
    axes.legend(loc="upper left")
    return figures.image(figure, "Mean training and validation error against k")


def _learning_curves(deep: Deep, measure: str, label: str) -> Markup:
    figure = figures.panel()
    axes = figure.subplots()
    for name, training, line, marker in (("GD", deep.gd, "--", "s"), ("SGD", deep.sgd, "-", "o")):
        ours, theirs = ([getattr(s, measure) for s in c] for c in (training.ours, training.theirs))
        axes.plot(ours, line, color=figures.COLOURS["numba"], label=f"{name}, ours")
        colour = figures.COLOURS["sklearn"]
        axes.plot(theirs, marker, color=colour, mfc="none", label=f"{name}, MLPClassifier")
    axes.set(xlabel="passes over the training rows", ylabel=label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if measure == "test":
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend()
    return figures.image(figure, f"The network's {label} over training, ours and MLPClassifier's")
