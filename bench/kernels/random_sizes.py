"""Timed sizes drawn from a seed: shapes that nobody tuned for, the same on every machine."""

import itertools
from typing import Any

import numpy as np

from hotkernels.kernel import Kernel, Size

from .common import Rng, between, either

# One shape has its width in each band, so that every draw reaches from one feature to a thousand.
BANDS = [(1, 1), *itertools.pairwise((2, 4, 8, 16, 32, 64, 128, 256, 512, 1000))]
WITHOUT_HIDDEN_LAYER = {(16, 32), (256, 512)}
SINGLE_SAMPLES = {(8, 16), (128, 256), (512, 1000)}
SHORT_CALLS = 2
NOMINAL_MICROSECONDS = (300, 5000)
MOST_BATCHES = 1000  # an interpreted rival takes 0.1 ms for each


def random_sizes(kernel: Kernel, seed: int) -> list[Size]:
    """Long calls, then some on a few rows. A kernel's draw does not depend on the others."""
    rng, sizes = np.random.default_rng([seed, *kernel.name.encode()]), []
    for band in BANDS:
        shape = _shape(rng, kernel.name, band)
        rows = _rows_in(between(rng, *NOMINAL_MICROSECONDS) / 1e6, kernel, shape)
        batch = shape.get("batch")
        sizes.append(Size(min(max(rows, batch), MOST_BATCHES * batch) if batch else rows, shape))
    for band in rng.permutation(BANDS[:-3])[:SHORT_CALLS].tolist():
        sizes.append(Size(between(rng, 1, 10), _shape(rng, kernel.name, tuple(band))))
    return sizes


def _shape(rng: Rng, kernel: str, band: tuple[int, int]) -> dict[str, Any]:
    D, C = between(rng, *band), between(rng, 2, 100)
    shape: dict[str, Any] = {"D": D, "C": C}
    if kernel == "binary_gradient":
        shape = {"D": D, "loss": either(rng, "logistic", "logistic", "perceptron")}
    elif kernel == "trig_features":
        shape = {"k": round(D**0.8)}
    elif kernel == "qda_log_likelihood":
        shape = {"D": round(D**0.8), "C": between(rng, 2, 30)}
    elif kernel.startswith("mlp_"):
        depth = 0 if band in WITHOUT_HIDDEN_LAYER else either(rng, 1, 1, 2, 3)
        widths = [D, *(between(rng, 4, 400) for _ in range(depth)), between(rng, 1, 30)]
        shape = {
            "layers": "-".join(map(str, widths)),
            "activation": either(rng, "tanh", "logistic"),
        }
    if kernel.endswith("_sgd"):
        shape["batch"] = 1 if band in SINGLE_SAMPLES else between(rng, 2, 500)
    return shape


def _rows_in(seconds: float, kernel: Kernel, shape: dict[str, Any]) -> int:
    """At round rates for a core of today, since measured ones would change the draw."""

    def nominal(n: int) -> float:
        assert kernel.work
        work = kernel.work(*kernel.inputs(np.random.default_rng(0), n, **shape))
        return work.flops / 40e9 + work.bytes / 10e9 + sum(work.functions.values()) / 1e9

    return max(round(seconds / (nominal(2) - nominal(1))), 1)
