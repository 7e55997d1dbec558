"""How much work each profile may do."""

from dataclasses import dataclass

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


EFFORTS: dict[Profile, Effort] = {
    "quick": Effort(
        train_rows=500,
        validation_rows=500,
        batch_factor=4,
        pilot_updates=400,
        target_gap=0.06,
        most_seeds=3,
        run_budget=0.8,
        patience=12,
    ),
    "default": Effort(
        train_rows=None,
        validation_rows=2000,
        batch_factor=2,
        pilot_updates=2000,
        target_gap=0.04,
        most_seeds=7,
        run_budget=4,
        patience=40,
    ),
    "full": Effort(
        train_rows=None,
        validation_rows=5000,
        batch_factor=2,
        pilot_updates=6000,
        target_gap=0.04,
        most_seeds=15,
        run_budget=10,
        patience=100,
    ),
}
