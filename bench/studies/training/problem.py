"""A model on a data set: how it starts, trains and scores, and about what that costs."""

import importlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np

from hotkernels.results.tradeoffs import Form, Metric, Score, Task
from impls import Array
from impls.models.start import initial_layers

from ...data import Part, Splits, first_rows
from . import measure
from .effort import Effort

Parameters = tuple[Any, Any]

FORMS: tuple[Form, ...] = ("vectorized", "numba")
DIGITS = tuple("0123456789")

# A rough model of one core. It sizes budgets, and never enters a reported time.
SECONDS_PER_WEIGHT = 6e-11
ROW_OVERHEAD_WEIGHTS = 1000
SECONDS_PER_LAYER = {"numba": 1e-7, "vectorized": 3e-5, "sklearn": 1.3e-4}


@dataclass(frozen=True)
class Design:
    """The network, and the measure of any model. With `halve_digits` it learns 0-4 against 5-9."""

    hidden: tuple[int, ...] = (100, 100)
    activation: str = "tanh"
    metric: Metric = "accuracy"
    halve_digits: bool = True


class Problem(ABC):
    def __init__(self, splits: Splits, effort: Effort, design: Design) -> None:
        self.design, self.metric = design, design.metric
        groups = self.group(splits.classes)
        group_of = {name: c for c, group in enumerate(groups) for name in group}
        relabel = np.array([group_of[name] for name in splits.classes], np.int64)

        def first(count: int | None, part: Part) -> Part:
            rows = first_rows(part.y, count)
            return Part(part.X[rows], relabel[part.y[rows]])

        self.train = first(effort.train_rows, splits.train)
        self.validation = first(effort.validation_rows, splits.validation)
        self.test = first(None, splits.test)
        self.rows = len(self.train.y)
        self.widths = self.layer_widths(self.train.X.shape[1], len(groups))
        self.forms = {form: importlib.import_module(f"impls.{form}") for form in FORMS}
        self.task = Task(
            model="softmax" if len(self.widths) == 2 else "network",
            widths=self.widths,
            data=splits.name,
            groups=groups,
            scaling=splits.scaling,
            notes=splits.notes,
            available_rows=len(splits.train.y),
            train_rows=self.rows,
            validation_rows=len(self.validation.y),
            test_rows=len(self.test.y),
            activation=design.activation,
            metric=design.metric,
            treatments=splits.treatments,
            giveaways=splits.giveaways,
        )
        # Compile before any clock runs. Single rows have code of their own.
        for form, size in product(FORMS, (1, self.rows)):
            order = np.arange(max(size, 2))
            self.score(self.sweep(form, self.start(0), order, size, 0.0), self.test)

    def group(self, classes: tuple[str, ...]) -> list[list[str]]:
        """The labels that make up each of the model's classes."""
        return [[name] for name in classes]

    @abstractmethod
    def layer_widths(self, features: int, classes: int) -> list[int]: ...

    @abstractmethod
    def start(self, seed: int) -> Parameters: ...

    @abstractmethod
    def sweep(
        self, form: Form, parameters: Parameters, order: Array, batch_size: int, step: float
    ) -> Parameters: ...

    @abstractmethod
    def logits(self, parameters: Parameters, X: Array) -> Array: ...

    def score(self, parameters: Parameters, part: Part) -> Score:
        return measure.score(self.metric, self.logits(parameters, part.X), part.y)

    def cost(self, batch_size: int, trainer: str = "numba") -> float:
        """Nominal seconds for one update."""
        weights = sum(inputs * outputs for inputs, outputs in pairwise(self.widths))
        arithmetic = SECONDS_PER_WEIGHT * (weights + ROW_OVERHEAD_WEIGHTS) * (batch_size + 1)
        return arithmetic + SECONDS_PER_LAYER[trainer] * (len(self.widths) - 1)

    def updates_within(self, budget: float, batch_size: int, trainer: str = "numba") -> int:
        return max(1, int(budget / self.cost(batch_size, trainer)))


class Softmax(Problem):
    def layer_widths(self, features: int, classes: int) -> list[int]:
        return [features, classes]

    def start(self, seed: int) -> Parameters:
        (W,), (b,) = initial_layers(self.widths, np.random.default_rng(seed), np.float32)
        return np.ascontiguousarray(W.T), b

    def sweep(
        self, form: Form, parameters: Parameters, order: Array, batch_size: int, step: float
    ) -> Parameters:
        sgd = self.forms[form].softmax_sgd.unchecked
        return sgd(*self.train, *parameters, order, batch_size, step)

    def logits(self, parameters: Parameters, X: Array) -> Array:
        W, b = parameters
        return self.forms["numba"].mlp_forward.unchecked(X, [W.T.copy()], [b], "tanh")


class Network(Problem):
    def group(self, classes: tuple[str, ...]) -> list[list[str]]:
        """Halves of any labels but digits would be arbitrary."""
        if self.design.halve_digits and classes == DIGITS:
            return [list(classes[:5]), list(classes[5:])]
        return super().group(classes)

    def layer_widths(self, features: int, classes: int) -> list[int]:
        return [features, *self.design.hidden, 1 if classes == 2 else classes]

    def start(self, seed: int) -> Parameters:
        return initial_layers(self.widths, np.random.default_rng(seed), np.float32)

    def sweep(
        self, form: Form, parameters: Parameters, order: Array, batch_size: int, step: float
    ) -> Parameters:
        sgd = self.forms[form].mlp_sgd.unchecked
        return sgd(*self.train, *parameters, order, batch_size, step, self.design.activation)

    def logits(self, parameters: Parameters, X: Array) -> Array:
        return self.forms["numba"].mlp_forward.unchecked(X, *parameters, self.design.activation)
