"""`python -m hotkernels.bench.jobs`: whole fits and predictions, ours against scikit-learn's.

The command times every job on two large tables. A run times its profile's sizes.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
lazy from hotkernels.reports import terminal
lazy from hotkernels.reports.analysis import jobs as analysis

from hotkernels.results import Job, Timing
from hotkernels.runner import CallFailed, Runner
from hotkernels.timing import conditions
from hotkernels.timing.blocks import Rival, interleave
from impls.models import QDA, NaiveBayes, NeuralNetwork, from_sklearn

CLASSES, HIDDEN, EPOCHS, BATCH, STEP = 5, (100,), 2, 200, 0.05
ROWS_A_FEATURE = 25  # of the rows that the predicting models learn from; no fit gets fewer
MODELS = ("linear", "naive Bayes", "QDA", "network")
TOLERANCE = 1e-9  # of a probability


class Table(NamedTuple):
    """A `frame` is a DataFrame with text labels."""

    rows: int
    features: int = 20
    frame: bool = False
    blocks: int = 5
    models: tuple[str, ...] = MODELS


def _both(rows: int, features: int = 20, blocks: int = 5) -> tuple[Table, ...]:
    return tuple(Table(rows, features, frame, blocks) for frame in (False, True))


LARGE = (*_both(100_000, blocks=8), *_both(10_000, 200, blocks=8))
PLANS = frozendict(
    quick=(Table(1), Table(1000, frame=True)),
    default=(Table(1), *_both(3000), Table(1_000_000, 8, models=("linear",))),
    full=(*_both(1), *_both(100), *_both(10_000), *LARGE, Table(1_000_000)),
)

type Call = Callable[[], Any]


def measure(tables: Sequence[Table]) -> list[Job]:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return [job for table in tables for job in _jobs(table)]


def _jobs(table: Table) -> Iterator[Job]:
    sample = _data(table._replace(rows=ROWS_A_FEATURE * table.features), seed=1)
    X, y = _data(table, seed=2)
    shape = {"rows": table.rows, "features": table.features, "classes": CLASSES}
    for model in table.models:
        theirs, our_fit = _pair(model, *sample)
        fitted = clone(theirs).fit(*sample)
        calls: dict[str, tuple[Call, Call]] = {}
        if our_fit and len(y) >= len(sample[1]):
            calls["fit"] = partial(our_fit, X, y), partial(theirs.fit, X, y)
        for method in ("predict", "predict_proba"):
            ours = getattr(from_sklearn(fitted), method)
            calls[method] = partial(ours, X), partial(getattr(fitted, method), X)
        for method, pair in calls.items():
            outcomes = (call() for call in pair)
            if method == "fit":
                outcomes = (each.predict_proba(sample[0]) for each in outcomes)
            _require_agreement(f"{model} {method} on {table.rows:,} rows", *outcomes)
            timings = _time(*pair, table.blocks)
            yield Job(model=model, method=method, frame=table.frame, timings=timings, **shape)


def _data(table: Table, seed: int) -> tuple[Any, Any]:
    """Classes that overlap, so that no probability is a foregone 0 or 1."""
    rng = np.random.default_rng(seed)
    y, X = rng.integers(CLASSES, size=table.rows), rng.random((table.rows, table.features))
    X[np.arange(table.rows), y] += 0.5
    if not table.frame:
        return X, y
    names = np.array([f"class {c}" for c in range(CLASSES)])
    return pd.DataFrame(X).add_prefix("x"), pd.Series(names[y])


def _pair(model: str, X: Any, y: Any) -> tuple[Any, Callable[[Any, Any], Any] | None]:
    """scikit-learn's estimator, and our fit if it does the same arithmetic."""
    if model == "linear":
        return LogisticRegression(), None
    if model == "naive Bayes":
        return GaussianNB(), NaiveBayes().fit
    if model == "QDA":
        return QuadraticDiscriminantAnalysis(), QDA(smoothing=0).fit
    same = {"activation": "tanh", "batch_size": BATCH, "shuffle": False, "random_state": 0}
    plain = {"solver": "sgd", "momentum": 0, "alpha": 0}
    theirs = MLPClassifier(HIDDEN, learning_rate_init=STEP, max_iter=EPOCHS, **plain, **same)
    unmoved = clone(theirs).set_params(learning_rate_init=1e-300).fit(X, y)  # reveals its start
    ours = NeuralNetwork(HIDDEN, step=STEP, epochs=EPOCHS, **same)  # type: ignore[arg-type]
    return theirs, partial(ours.fit, start=(unmoved.coefs_, unmoved.intercepts_))


def _require_agreement(job: str, ours: Any, theirs: Any) -> None:
    if ours.shape != theirs.shape:
        raise CallFailed(f"{job} has shape {ours.shape}, and scikit-learn's {theirs.shape}")
    equal = partial(np.isclose, rtol=TOLERANCE, atol=0) if theirs.dtype.kind == "f" else np.equal
    # A column at a time, or the temporaries would set the run's peak of memory.
    for mine, expected in zip(np.atleast_2d(ours.T), np.atleast_2d(theirs.T), strict=True):
        if not (same := equal(mine, expected)).all():
            found, wanted = mine.item(same.argmin()), expected.item(same.argmin())
            raise CallFailed(f"{job} gives {found!r}, and scikit-learn {wanted!r}")


def _time(ours: Call, theirs: Call, blocks: int) -> dict[str, Timing]:
    rivals = {"ours": Rival(Runner(ours)), "sklearn": Rival(Runner(theirs))}
    for rival in rivals.values():
        rival.runner.hold(())
    timings = {}
    for name, outcome in interleave(rivals, blocks, settle=False).items():
        if isinstance(outcome, CallFailed):
            raise outcome
        timings[name] = outcome
    return timings


def main() -> None:
    conditions.settle_allocator()
    with conditions.limited_to(1):
        jobs = measure(LARGE)
    print(terminal.table(analysis.table(jobs)), analysis.finding(jobs), sep="\n\n")


if __name__ == "__main__":
    main()
