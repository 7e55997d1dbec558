"""Fits, times and scores a model of ours or of scikit-learn's in one and the same way."""

import copy
import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss

from hotkernels.results.showcase import Comparison, Score
from hotkernels.timing.clock import elapsed
from impls.models import DivergenceWarning
from impls.models.classifier import Classifier

from .sets import Task

_INTERRUPTED = "Training interrupted by user"


def fit(model: Any, *data: Any) -> Any:
    """Train for the set number of updates, converged or not."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("default", DivergenceWarning)
        # MLPClassifier swallows Ctrl-C, and would pass off a cut-off fit as a whole one.
        warnings.filterwarnings("error", _INTERRUPTED)
        try:
            return model.fit(*data)
        except UserWarning as warning:
            if str(warning).startswith(_INTERRUPTED):
                raise KeyboardInterrupt from None
            raise


def timed_fit(model: Any, *data: Any) -> float:
    """Seconds for one fit, after a one-update rehearsal has paid for imports and compilation."""
    lengths = {"updates", "epochs", "max_iter"} & model.get_params().keys()
    fit(copy.deepcopy(model).set_params(**dict.fromkeys(lengths, 1)), *data)
    return elapsed(lambda: fit(model, *data))


def score(model: Any, task: Task, seconds: float | None = None) -> Score:
    X, y = task.test
    loss = None
    if isinstance(model, Classifier):
        loss = model.cross_entropy(X, y)
    elif hasattr(model, "predict_proba"):
        loss = log_loss(y, model.predict_proba(X))
    return Score(
        train=model.score(*task.train), test=model.score(X, y), cross_entropy=loss, seconds=seconds
    )


def trained(model: Any, task: Task, *data: Any) -> Score:
    """Fit on `data`, by default the task's training split, and score."""
    return score(model, task, timed_fit(model, *(data or task.train)))


def compare(
    task: Task, method: str, ours: Score, rival: Any, theirs: Score | None = None, unlike: str = ""
) -> Comparison:
    """Without `theirs`, the rival is taken as already fitted."""
    return Comparison(
        data=task.name,
        method=method,
        ours=ours,
        theirs=theirs or score(rival, task),
        rival=type(rival).__name__,
        unlike=unlike,
    )
