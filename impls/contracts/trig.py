"""The trigonometric feature map."""

from numpy.typing import ArrayLike

from impls.contracts import arguments

LARGEST_K = 2**30  # beyond any use, and far from where compiled code would wrap 2k + 1


def trig_features(x: ArrayLike, k: int) -> tuple:
    """The (N, 2k+1) features of trigonometric regression.

    features[n] = [1, sin xₙ, …, sin kxₙ, cos xₙ, …, cos kxₙ]

    x is (N,) and k ≥ 0.
    """
    (x,) = arguments.floats(("x",), x)
    if x.ndim != 1:
        raise ValueError(f"x must have shape (N,), not {x.shape}")
    return x, arguments.whole_number("k", k, least=0, most=LARGEST_K)
