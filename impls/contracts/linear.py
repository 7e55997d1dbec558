"""Linear models: softmax regression and the two binary losses."""

from numpy.typing import ArrayLike

from impls import Array
from impls.contracts import arguments

LOSSES = ("logistic", "perceptron")


def softmax_gradient(X: ArrayLike, y: ArrayLike, W: ArrayLike, b: ArrayLike) -> tuple:
    """(dW, db): the gradient of the mean cross entropy of softmax regression.

    errors = softmax(X Wᵀ + b) − onehot(y)
    dW = errorsᵀ X / N
    db = Σₙ errors[n] / N

    X is (N, D), y is (N,) in 0..C-1, W is (C, D) and b is (C,).
    """
    return _softmax_model(X, y, W, b, need_rows=True)


def softmax_sgd(
    X: ArrayLike,
    y: ArrayLike,
    W: ArrayLike,
    b: ArrayLike,
    order: ArrayLike,
    batch_size: int,
    step: float,
) -> tuple:
    """New (W, b) after one sweep of stochastic gradient descent on softmax regression.

    for each run of batch_size row numbers in order:
        (W, b) −= step · softmax_gradient(X[batch], y[batch], W, b)

    Rows may repeat in `order`, and the last batch may be short.
    """
    model = _softmax_model(X, y, W, b, need_rows=False)
    return *model, *arguments.sweep(order, batch_size, step, len(model[0]))


def binary_gradient(
    X: ArrayLike, y: ArrayLike, w: ArrayLike, b: float, loss: str = "logistic"
) -> tuple:
    """(dw, db): the gradient of the mean logistic or perceptron loss.

    sign = 2y − 1,  margin = sign · (X w + b)
    errors = −sign · sigmoid(−margin)    logistic
    errors = −sign · [margin ≤ 0]        perceptron
    dw = errorsᵀ X / N,  db = Σₙ errors[n] / N

    X is (N, D), y is (N,) in {0, 1}, w is (D,); b and db are scalars.
    """
    X, w = arguments.floats(("X", "w"), X, w)
    N, D = arguments.samples(X, need_rows=True)
    if w.shape != (D,):
        raise ValueError(f"w must have shape (D,) = ({D},), not {w.shape}")
    b = arguments.real_number("b", b)
    return X, arguments.labels(y, N, 2), w, b, arguments.choice("loss", loss, LOSSES)


def _softmax_model(
    X: ArrayLike, y: ArrayLike, W: ArrayLike, b: ArrayLike, need_rows: bool
) -> tuple[Array, Array, Array, Array]:
    X, W, b = arguments.floats(("X", "W", "b"), X, W, b)
    N, D = arguments.samples(X, need_rows=need_rows)
    C = arguments.classes("W", W, D)
    if b.shape != (C,):
        raise ValueError(f"b must have shape (C,) = ({C},), not {b.shape}")
    return X, arguments.labels(y, N, C), W, b
