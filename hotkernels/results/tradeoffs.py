"""What the two trade-off studies measured: training runs, the textbook way and the fair way."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from hotkernels.results import Record

Form = Literal["vectorized", "numba"]
# stopped: another step had already got there. not reached: the budget ran out.
Outcome = Literal["reached", "diverged", "stopped", "not reached"]
# bracketed: the steps on both sides of the best were worse. edge: it ran out of trials while
# still widening. cut: it ran out of time.
SearchEnd = Literal["bracketed", "edge", "cut"]


class Score(Record):
    """`loss` is the mean cross entropy, or None if that is not finite."""

    accuracy: float
    loss: float | None


class Point(Score):
    """A validation score along a run."""

    updates: PositiveInt
    seconds: PositiveFloat


class Task(Record):
    """A model on a data set. `groups[c]` holds the labels that make up the model's class c.

    `available_rows` is the size of the training split, of which `train_rows` were used. `notes`
    say how a user's file was understood.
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


class Target(Record):
    """The validation accuracy to reach, or None if the model did not clearly beat guessing.

    `guess` is the share of the commonest class, and `ceiling` what the pilot runs reached. Unless
    the user set it, the target is below the ceiling by `gap`, or by `gap_share` of the gain over
    guessing if that is less.
    """

    accuracy: float | None
    set_by_user: bool
    guess: float
    ceiling: float
    gap: float
    gap_share: float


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
