"""The recipe that was recommended, and the full runs that tried it."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from hotkernels.results import Record
from hotkernels.results.tradeoffs import Task

# recipe: in our NeuralNetwork. twin: the recipe in MLPClassifier. ours and adam: their defaults.
Name = Literal["recipe", "twin", "ours", "adam"]


class Recipe(Record):
    """Plain SGD, or GD if `batch_size` is None."""

    batch_size: PositiveInt | None
    step: PositiveFloat
    epochs: PositiveInt


class Fit(Record):
    """A full run on a fresh seed. `score` is on the test rows, and None if the run overflowed."""

    seed: int
    score: float | None
    seconds: PositiveFloat
    diverged: bool


class Contender(Record):
    """`error` is the standard error of its mean score, and `lead_error` that of its difference
    from the recipe's on the same rows. `doubled` are its runs at twice the step. `beats_chance`
    says that it ranks the test rows better than luck would.
    """

    fits: list[Fit]
    doubled: list[Fit]
    error: float
    lead_error: float
    beats_chance: bool = True


class Advice(Record):
    """`tried` counts the runs of the search. `code` is None if the recipe failed its trial.

    `guess` is the test score of the classes' shares, and `guess_error` the standard error of the
    recipe's lead over it. `capped` says that the search could afford no more epochs.
    """

    task: Task
    recipe: Recipe
    tried: int
    capped: bool = False
    contenders: dict[Name, Contender]
    adam_activation: str
    guess: float
    guess_error: float
    code: str | None
