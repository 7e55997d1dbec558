"""Your own version of one of the suite's kernels: plain Python, named like the kernel."""

import numpy as np


def softmax_gradient(X, y, W, b):
    logits = X @ W.T + b
    errors = np.exp(logits - logits.max(axis=1, keepdims=True))
    errors /= errors.sum(axis=1, keepdims=True)
    errors[np.arange(len(y)), y] -= 1
    return errors.T @ X / len(X), errors.mean(axis=0)
