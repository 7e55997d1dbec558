"""Where a network's training starts."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from impls import Layers


def initial_layers(
    widths: Sequence[int], rng: np.random.Generator, dtype: DTypeLike
) -> tuple[Layers, Layers]:
    """Normal weights of spread 1/√fan-in, which leave units unsaturated, and zero biases.

    `widths` runs from the number of features to the number of outputs.
    """
    weights = [
        (rng.standard_normal((inputs, outputs)) / math.sqrt(inputs)).astype(dtype)
        for inputs, outputs in pairwise(widths)
    ]
    return weights, [np.zeros(outputs, dtype) for outputs in widths[1:]]
