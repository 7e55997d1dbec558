import math

import numpy as np

from impls import Array


def nb_log_likelihood(X: Array, means: Array, variances: Array) -> Array:
    N, D = X.shape
    result = np.empty((N, len(means)), X.dtype)
    for c in range(len(means)):
        constant = 0.0
        for d in range(D):
            constant += math.log(2 * math.pi) + math.log(variances[c, d])
        for n in range(N):
            distance = np.float64(0)
            for d in range(D):
                centred = np.float64(X[n, d]) - means[c, d]
                distance += centred * centred / variances[c, d]
            result[n, c] = -(distance + constant) / 2
    return result


def qda_log_likelihood(X: Array, means: Array, covariances: Array) -> Array:
    N, D = X.shape
    result = np.empty((N, len(means)), X.dtype)
    whitened = np.empty(D)
    for c in range(len(means)):
        L = cholesky(covariances[c])
        constant = 0.0
        for d in range(D):
            constant += math.log(2 * math.pi) + 2 * math.log(L[d, d])
        for n in range(N):
            distance = 0.0
            for d in range(D):  # solve L whitened = X[n] − means[c]
                centred = np.float64(X[n, d]) - means[c, d]
                for j in range(d):
                    centred -= L[d, j] * whitened[j]
                whitened[d] = centred / L[d, d]
                distance += whitened[d] * whitened[d]
            if math.isnan(distance) and not np.isnan(X[n] - means[c]).any():
                distance = math.inf  # whitening turned it into ∞ − ∞
            result[n, c] = -(distance + constant) / 2
    return result


def cholesky(covariance: Array) -> Array:
    """The lower triangular L with L Lᵀ = covariance."""
    L = np.zeros(covariance.shape)
    for i in range(len(L)):
        for j in range(i + 1):
            rest = np.float64(covariance[i, j])
            for k in range(j):
                rest -= L[i, k] * L[j, k]
            L[i, j] = math.sqrt(rest) if i == j else rest / L[j, j]
    return L
