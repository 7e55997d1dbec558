"""Decision regions of classifiers with two features, as outlines."""

import contourpy
import numpy as np
from matplotlib.path import Path

from hotkernels.results.showcase import SIDE, Atlas, Map, Point
from impls import Array
from impls.models import metrics
from impls.models.classifier import Classifier

from .sets import Task

GRID = 81
POINTS_SHOWN = 300


def atlas(task: Task, models: dict[str, Classifier]) -> Atlas:
    X, y = task.test
    border = 0.05 * np.ptp(X, axis=0)
    low, high = X.min(axis=0) - border, X.max(axis=0) + border
    grid = np.stack(np.meshgrid(*np.linspace(low, high, GRID).T), axis=-1).reshape(-1, 2)
    shown = ((X - low) / (high - low) * SIDE)[:POINTS_SHOWN]
    return Atlas(
        data=task.name,
        x_range=(low[0], high[0]),
        y_range=(low[1], high[1]),
        points=[_whole(shown[y[:POINTS_SHOWN] == c]) for c in np.unique(y)],
        maps=[
            Map(title=title, accuracy=model.score(X, y), regions=_regions(model.logits(grid)))
            for title, model in models.items()
        ],
    )


def _regions(logits: Array) -> list[list[list[Point]]]:
    """Where each class leads. The lead varies smoothly, so a coarse grid gives smooth outlines."""
    logs = metrics.log_probabilities(logits).T.reshape(-1, GRID, GRID)
    axis = np.linspace(0, SIDE, GRID)
    regions = []
    for c in range(len(logs)):
        lead = logs[c] - np.delete(logs, c, axis=0).max(axis=0)
        contours = contourpy.contour_generator(axis, axis, lead, fill_type="OuterOffset")
        rings = [
            ring
            for vertices, offsets in zip(*contours.filled(0, np.inf), strict=True)
            for ring in np.split(np.asarray(vertices), np.asarray(offsets)[1:-1])
        ]
        regions.append([_simplified(ring) for ring in rings])
    return regions


def _simplified(ring: Array) -> list[Point]:
    pixel = SIDE / 200  # matplotlib drops vertices that would not show at this size
    vertices = np.asarray(Path(ring / pixel).cleaned(simplify=True).vertices)
    return _whole(vertices[:-1] * pixel)  # the last one only marks the end


def _whole(points: Array) -> list[Point]:
    return [(round(x), round(y)) for x, y in points]
