"""A multi-layer perceptron classifier."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from impls import Array, Layers
from impls.contracts import arguments
from impls.contracts import mlp as contract
from impls.models import checks, metrics
from impls.models.descent import DescentClassifier
from impls.models.start import initial_layers

Start = tuple[contract.PerLayer, contract.PerLayer]


class NeuralNetwork(DescentClassifier):
    """Plain mini-batch SGD on the cross entropy; `batch_size=None` makes each epoch one GD step.

    `hidden` gives the width of each hidden layer. Two classes get one sigmoid output.
    """

    _LEARNED = ("coefs_", "intercepts_")
    _SATURATES = True
    _MOST_STEP = 0.1

    def __init__(
        self,
        hidden: Sequence[int] = (100,),
        *,
        activation: str = "tanh",
        step: float | None = None,
        epochs: int = 50,
        batch_size: int | None = 32,
        shuffle: bool = True,
        random_state: np.random.RandomState | int | None = 0,
        form: str = "numba",
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.step = step
        self.epochs = epochs
        self.batch_size = batch_size
        self.shuffle = shuffle
        self.random_state = random_state
        self.form = form

    def fit(self, X: ArrayLike, y: ArrayLike, start: Start | None = None) -> Self:
        """Train from `start`, a pair (weights, biases), or else from random weights."""
        for _ in self.fit_epochs(X, y, start):
            pass
        return self

    def fit_epochs(self, X: ArrayLike, y: ArrayLike, start: Start | None = None) -> Iterator[int]:
        """Like `fit`, but yields 0, 1, …, `epochs`, with the model as it is after so many."""
        kernels = checks.kernels(self.form)
        activation = arguments.choice("activation", self.activation, contract.ACTIVATIONS)
        epochs = arguments.whole_number("epochs", self.epochs, least=0)
        batch_size = checks.optional_number("batch_size", self.batch_size, least=1)
        rng = np.random.default_rng(checks.seed(self.random_state))
        X, y = self._begin_fit(X, y)
        N = len(X)
        batch_size, order = min(batch_size or N, N), np.arange(N, dtype=np.int64)
        features = self._features(X, batch_size)
        shuffling = self.shuffle and batch_size < N
        # A last batch of a row or two would take a full step on them alone.
        used = N - N % batch_size if shuffling and self.step is None else N
        weights, biases = self._first_layers(X, start, rng)
        if start is not None:
            weights[0], biases[0] = features.from_raw(weights[0], biases[0])
        first = weights, biases
        for epoch in range(epochs + 1):
            # Fresh lists: nothing that the caller assigns between epochs reaches the kernel.
            W, b = features.to_raw(weights[0], biases[0])
            self.coefs_, self.intercepts_ = [W, *weights[1:]], [b, *biases[1:]]
            yield epoch
            if epoch < epochs:
                if shuffling:
                    rng.shuffle(order)
                weights, biases = kernels.mlp_sgd.unchecked(
                    features.X,
                    y,
                    weights,
                    biases,
                    order[:used],
                    batch_size,
                    features.step,
                    activation,
                )
                self._require_finite(*weights, *biases)
        self._check_loss(
            X,
            y,
            lambda: metrics.cross_entropy(kernels.mlp_forward(features.X, *first, activation), y),
        )

    def _first_layers(
        self, X: Array, start: Start | None, rng: np.random.Generator
    ) -> tuple[Layers, Layers]:
        hidden = [arguments.whole_number("hidden", n, 1) for n in np.ravel(self.hidden).tolist()]
        C = len(self.classes_)
        widths = [X.shape[1], *hidden, 1 if C == 2 else C]
        if start is None:
            return initial_layers(widths, rng, X.dtype)
        if len(start) != 2:
            raise ValueError(f"start must be a pair (weights, biases), not {len(start)} items")
        _, weights, biases, _ = contract.mlp_forward(X[:0], *start)
        if (given := [X.shape[1], *map(len, biases)]) != widths:
            raise ValueError(f"start has widths {given}, but `hidden` and the data need {widths}")
        for i, (W, b) in enumerate(zip(weights, biases, strict=True)):
            checks.require_finite(f"weights[{i}]", W)
            checks.require_finite(f"biases[{i}]", b)
        return [W.astype(X.dtype) for W in weights], [b.astype(X.dtype) for b in biases]

    def _logits(self, X: Array) -> Array:
        forward = checks.kernels(self.form).mlp_forward
        return forward(X, self.coefs_, self.intercepts_, self.activation)
