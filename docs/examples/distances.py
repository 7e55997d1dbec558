"""A kernel of your own: a reference, inputs, sizes, and the forms to compare."""

import numpy as np
from scipy.spatial.distance import cdist

from hotkernels import HardCase, Kernel, Size


def reference(X, centres):
    """The squared distance from each point to each centre.

    result[n, c] = Σⱼ (X[n, j] − centres[c, j])²
    """
    result = np.zeros((len(X), len(centres)))
    for n, c, j in np.ndindex(len(X), *centres.shape):
        result[n, c] += (X[n, j] - centres[c, j]) ** 2
    return result


def broadcast(X, centres):
    return ((X[:, None] - centres) ** 2).sum(axis=2)


def with_scipy(X, centres):
    return cdist(X, centres, "sqeuclidean").astype(X.dtype)


def inputs(rng, n, D):
    return rng.standard_normal((n, D)), rng.standard_normal((5, D))


def far_from_origin(rng, dtype):
    X, centres = inputs(rng, 9, D=3)
    return X + 1e4, centres + 1e4


KERNEL = Kernel(
    name="distances",
    reference=reference,
    forms={"broadcast": broadcast, "scipy": with_scipy},
    inputs=inputs,
    sizes=[Size(n, {"D": 8}) for n in (10, 100, 1000)],
    hard_cases=[HardCase("far from the origin", "cancellation", far_from_origin)],
)
