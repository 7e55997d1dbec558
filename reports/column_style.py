"""Each column's colour and marker, the same in every figure. Markers carry it in print."""

import itertools
from typing import Any

from hotkernels.results import Run

from . import figures

MARKERS = {
    "loops": "x",
    "njit": "+",
    "vectorized": "s",
    "everyday": ">",
    "vectormath": "d",
    "numba": "o",
    "textbook": "v",
    "sklearn": "^",
    "pytorch": "D",
    "jax": "P",
}
# For users' columns and new peers: the darker colours of Paul Tol's muted palette.
SPARE = (("#332288", "*"), ("#882255", "X"), ("#999933", "p"), ("#117733", "h"), ("#AA4499", "<"))


def styles(run: Run) -> dict[str, dict[str, Any]]:
    """Keyword arguments for matplotlib, by column name."""
    spare, found = itertools.cycle(SPARE), {}
    for name in dict.fromkeys(column.name for kernel in run.kernels for column in kernel.columns):
        colour, marker = (figures.COLOURS[name], MARKERS[name]) if name in MARKERS else next(spare)
        found[name] = {"color": colour, "marker": marker, "markersize": 4.5}
    return found
