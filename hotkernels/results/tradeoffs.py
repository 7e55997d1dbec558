"""What the two trade-off studies measured: training runs, the textbook way and the fair way."""

import math
from typing import Literal

from pydantic import AliasChoices, Field, PositiveFloat, PositiveInt

from hotkernels.results import Record

Form = Literal["vectorized", "numba"]
Metric = Literal["accuracy", "balanced-accuracy", "auc", "log-loss"]
# stopped: another step had already got there. not reached: the budget ran out.
Outcome = Literal["reached", "diverged", "stopped", "not reached"]
# bracketed: the steps on both sides of the best were worse. edge: it ran out of trials while
# still widening. cut: it ran out of time.
SearchEnd = Literal["bracketed", "edge", "cut"]


def merit(metric: Metric, value: float | None) -> float:
    """A value of the metric, turned so that more is better."""
    if value is None or math.isnan(value):
        return -math.inf
    return -value if metric == "log-loss" else value


class Score(Record):
    """`loss` is the mean cross entropy, or None if that is not finite.

    A task whose metric is not accuracy has that as `value`, with its standard `error`.
    """

    accuracy: float
    loss: float | None
    value: float | None = None
    error: float | None = None

    def of(self, metric: Metric) -> float | None:
        return self.accuracy if metric == "accuracy" else self.value


class Point(Score):
    """A validation score along a run."""

    updates: PositiveInt
    seconds: PositiveFloat


class Task(Record):
    """A model on a data set. `groups[c]` holds the labels that make up the model's class c.

    `available_rows` is the size of the training split, of which `train_rows` were used. `notes`
    say how a user's file was understood, and `treatments` what was done to each of its columns.
    `giveaways` are the columns that alone predict the label, with that balanced accuracy.
    """

    model: Literal["softmax", "network"]
    widths: list[int]
    data: str
    groups: list[list[str]]
    scaling: str
    available_rows: int
    train_rows: int
    validation_rows: int
    test_rows: int
    notes: tuple[str, ...] = ()
    activation: str = "tanh"
    metric: Metric = "accuracy"
    treatments: dict[str, str] = Field(default_factory=dict)
    giveaways: dict[str, float] = Field(default_factory=dict)


class Target(Record):
    """The validation score to reach, or None if the model did not clearly beat guessing.

    `guess` is the score of the classes' shares alone, and `ceiling` what the pilot runs reached.
    Unless the user set it, the target is short of the ceiling by `gap`, or by `gap_share` of the
    gain over guessing if that is less. Unless `held`, a run reached it by touching it once.
    """

    value: float | None = Field(validation_alias=AliasChoices("value", "accuracy"))
    set_by_user: bool
    guess: float
    ceiling: float
    gap: float
    gap_share: float
    held: bool = False


class StepTrial(Record):
    """One cell of the step × batch grid."""

    step: PositiveFloat
    outcome: Outcome
    updates: int


class Attempt(Record):
    """The tuned step on a fresh seed, up to the target or to where it gave up.

    Its curve may run on past the target; `updates`, `seconds` and `test` do not.
    """

    form: Form
    seed: int
    outcome: Outcome
    updates: PositiveInt
    seconds: PositiveFloat
    test: Score
    curve: list[Point]


class Method(Record):
    """One batch size. `step` is None if the search was cut before any step got there."""

    batch_size: PositiveInt
    step: float | None
    search: SearchEnd
    update_budget: int
    trials: list[StepTrial]
    attempts: list[Attempt]


class UntunedRun(Record):
    trainer: Form | Literal["sklearn"]
    batch_size: PositiveInt
    updates: PositiveInt
    seconds: PositiveFloat
    test: Score


class Textbook(Record):
    """Runs that share one step and one start."""

    step: float
    rows: int
    runs: list[UntunedRun]


class Comparison(Record):
    """Batch sizes on one task, both ways. The batch size study is one of these."""

    task: Task
    textbook: Textbook
    target: Target
    methods: list[Method]


class SgdVsGd(Record):
    comparisons: list[Comparison]
