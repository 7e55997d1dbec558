import math

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from impls import Array
from impls.vectorized.blocks import BLOCK_ELEMENTS, row_blocks

LOG_2PI = math.log(2 * math.pi)
FEW_ROWS, FEW_TERMS = 3, 12_000
LOOP = 20  # the terms that starting one of NumPy's inner loops is worth


def nb_log_likelihood(X: Array, means: Array, variances: Array) -> Array:
    (N, D), C = X.shape, len(means)
    if N <= FEW_ROWS or N * C * (D + LOOP * (D > 1)) <= FEW_TERMS:  # the fewest calls
        terms = X[:, None] - means
        terms *= terms
        terms /= variances[None]
        terms += np.log(variances)[None]
        return np.add.reduce(terms, axis=2, initial=D * LOG_2PI) * -0.5
    result = np.empty((N, C), X.dtype)
    constant = (np.add.reduce(np.log(variances), axis=1) + D * LOG_2PI) / 2
    # 1, unless a variance is so small that its inverse would overflow.
    unit = min(variances.flat[variances.argmin()] / np.finfo(X.dtype).tiny, 1)
    precisions = (unit / variances)[:, None, :]
    weigh = np.matmul if D > 1 else np.multiply  # BLAS is slow on sums of one term
    for rows in row_blocks(N, width=2 * D, least=64):
        block = _feature_major(X[rows])
        for group in _class_groups(C, block.size):
            centred = block - means[group, :, None]  # expanding the square would cancel
            distance = weigh(precisions[group], np.square(centred, out=centred))[:, 0]
            result[rows, group] = (distance * (-0.5 / unit) - constant[group, None]).T
    return result


def qda_log_likelihood(X: Array, means: Array, covariances: Array) -> Array:
    (N, D), C = X.shape, len(means)
    result = np.empty((N, C), X.dtype)
    factorize, invert = get_lapack_funcs(("potrf", "trtri"), (X,))
    triangular_product = get_blas_funcs("trmm", (X,))
    factors = [factorize(covariance.T, lower=True)[0] for covariance in covariances]
    constant = 2 * np.add.reduce(np.log([L.diagonal() for L in factors]), axis=1) + D * LOG_2PI
    inverses = [invert(L, lower=True, overwrite_c=True)[0] for L in factors]
    for rows in row_blocks(N, width=2 * D):
        block = np.asfortranarray(X[rows])
        distance = np.empty((C, len(block)), X.dtype)
        for c in range(C):
            whitened = triangular_product(  # (block − mean) L⁻ᵀ
                1, inverses[c], block - means[c], side=1, lower=1, trans_a=1, overwrite_b=1
            )
            np.einsum("nd,nd->n", whitened, whitened, out=distance[c])
        if distance.size and math.isnan(distance.item(distance.argmax())):
            for c in range(C):  # whitening may have turned an infinite distance into ∞ − ∞
                distance[c, np.isnan(distance[c]) & ~np.isnan(block - means[c]).any(axis=1)] = (
                    np.inf
                )
        result[rows] = ((distance + constant[:, None]) * -0.5).T
    return result


def _feature_major(block: Array) -> Array:
    """The transpose, laid out so that NumPy's inner loop runs along the longer side."""
    return block.T if block.shape[1] > len(block) else np.ascontiguousarray(block.T)


def _class_groups(C: int, elements: int) -> list[slice]:
    """As many classes at once as keep the temporary within a block."""
    size = max(BLOCK_ELEMENTS // elements // 2, 1)
    return [slice(c, c + size) for c in range(0, C, size)]
