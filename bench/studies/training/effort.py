"""How much work each profile may do."""

from dataclasses import dataclass, replace

from hotkernels.kernel import Profile


@dataclass(frozen=True)
class Effort:
    """Budgets are in nominal seconds (`Problem.cost`), so that noise cannot change an outcome.

    Only `patience` is wall time: the safety net under one model's searches on a slow machine.
    """

    train_rows: int | None
    validation_rows: int
    batch_factor: int
    pilot_updates: int
    target_gap: float
    most_seeds: int
    run_budget: float
    patience: float
    recipe_budget: float


EFFORTS: dict[Profile, Effort] = {
    "quick": Effort(
        train_rows=500,
        validation_rows=500,
        batch_factor=4,
        pilot_updates=400,
        target_gap=0.06,
        most_seeds=3,
        run_budget=0.8,
        patience=20,
        recipe_budget=1,
    ),
    "default": Effort(
        train_rows=None,
        validation_rows=2000,
        batch_factor=2,
        pilot_updates=2000,
        target_gap=0.04,
        most_seeds=7,
        run_budget=4,
        patience=80,
        recipe_budget=6,
    ),
    "full": Effort(
        train_rows=None,
        validation_rows=5000,
        batch_factor=2,
        pilot_updates=6000,
        target_gap=0.04,
        most_seeds=15,
        run_budget=10,
        patience=200,
        recipe_budget=20,
    ),
}
# `advise` spends its time on the recipe, and tunes that on every row.
_BRISK = replace(
    EFFORTS["quick"],
    patience=12,
    train_rows=None,
    validation_rows=1000,
    pilot_updates=1500,
    run_budget=0.15,
)
ADVISING: dict[Profile, Effort] = {
    "quick": replace(_BRISK, validation_rows=500, run_budget=0.1),
    "default": replace(_BRISK, target_gap=0.04, recipe_budget=4),
    "full": EFFORTS["full"],
}
