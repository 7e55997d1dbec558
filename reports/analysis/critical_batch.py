"""The fit of updates(B) = S + E / B, whose knee E / S is the critical batch size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from hotkernels.timing.intervals import CONFIDENCE

LEAST_SIZES = 4
WORST_MISFIT = 2  # a curve further than this factor from a point explains nothing
KNEES = np.geomspace(1e-3, 1e8, 4000)


@dataclass(frozen=True)
class CriticalBatch:
    """`low` and `high` bound `size`. `misfit` is the largest factor between a point and the fit.

    `located` says that the bounds lie within the batch sizes that were fitted.
    """

    least_updates: float
    least_examples: float
    low: float
    high: float
    misfit: float
    located: bool

    @property
    def size(self) -> float:
        return self.least_examples / self.least_updates

    @property
    def trusted(self) -> bool:
        return self.located and self.misfit <= WORST_MISFIT

    def updates(self, batch_size: np.ndarray) -> np.ndarray:
        return self.least_updates + self.least_examples / batch_size


def fit(sizes: Sequence[int], updates: Sequence[float]) -> CriticalBatch | None:
    """Least squares on log updates, since errors are relative. None with too few sizes.

    For a given knee the best S is a mean, so trying every knee finds the optimum, and an F test
    on the same sums of squares gives the interval.
    """
    if len(sizes) < LEAST_SIZES:
        return None
    log_S = np.log(updates) - np.log1p(KNEES[:, None] / np.array(sizes))
    variances, freedom = log_S.var(axis=1), len(sizes) - 2
    best = variances.argmin()
    plausible = variances <= variances[best] * (1 + stats.f.ppf(CONFIDENCE, 1, freedom) / freedom)
    low, high = KNEES[plausible][[0, -1]]
    S = np.exp(log_S[best].mean())
    return CriticalBatch(
        least_updates=S,
        least_examples=S * KNEES[best],
        low=low,
        high=high,
        misfit=np.exp(np.abs(log_S[best] - np.log(S)).max()),
        located=bool(min(sizes) <= low and high <= max(sizes)),
    )
