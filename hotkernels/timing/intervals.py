"""Speed-ups with intervals, from blocks that were timed in the same shuffles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
lazy from scipy.special import stdtrit

# A difference counts only when its whole interval lies beyond this factor. Memory layout alone
# moves identical code by a percent or two, and no number of blocks averages that away.
MARGIN = 1.03
CONFIDENCE = 0.95
LUCK = 0.01  # where noise dwarfs the margin, the interval alone would cry wolf once in 20

Verdict = Literal["faster", "slower", "no detectable difference"]


@dataclass(frozen=True)
class Ratio:
    """How many times faster, with its interval. `error` is the standard error of its logarithm."""

    value: float
    low: float
    high: float
    error: float
    freedom: float

    @property
    def ratio(self) -> float:
        return self.value

    def __str__(self) -> str:
        return f"{self.value:.3g}× (95% interval {self.low:.3g}–{self.high:.3g})"

    @property
    def inverse(self) -> Ratio:
        return Ratio(1 / self.value, 1 / self.high, 1 / self.low, self.error, self.freedom)

    @property
    def resolution(self) -> float:
        """The least ratio that counts as a difference, with this much noise."""
        by_luck = math.exp(self.error * stdtrit(self.freedom, 1 - LUCK / 2))
        return max(MARGIN * self.value / self.low, by_luck)

    @property
    def verdict(self) -> Verdict:
        if self.value > self.resolution:
            return "faster"
        return "slower" if self.value < 1 / self.resolution else "no detectable difference"


def speedup(rival_blocks: Sequence[float], blocks: Sequence[float]) -> Ratio:
    """How many times faster `blocks` is: a t interval over the log ratios of paired blocks."""
    logs = np.log(rival_blocks) - np.log(blocks)
    return ratio_of(logs.mean(), logs.std(ddof=1) / math.sqrt(len(logs)), len(logs) - 1)


def geometric_mean(ratios: Sequence[Ratio]) -> Ratio:
    """The mean over these very cases; its interval covers timing noise, not other sizes."""
    variance = sum(ratio.error**2 for ratio in ratios)
    spread = sum(ratio.error**4 / ratio.freedom for ratio in ratios)
    freedom = variance**2 / spread if spread else math.inf  # Welch-Satterthwaite
    centre = sum(math.log(ratio.value) for ratio in ratios) / len(ratios)
    return ratio_of(centre, math.sqrt(variance) / len(ratios), freedom)


def ratio_of(centre: float, error: float, freedom: float, comparisons: int = 1) -> Ratio:
    """The t interval around a mean log ratio, as one of so many `comparisons` (Bonferroni)."""
    reach = error * stdtrit(freedom, 1 - (1 - CONFIDENCE) / 2 / comparisons)
    low, high = math.exp(centre - reach), math.exp(centre + reach)
    return Ratio(math.exp(centre), low, high, float(error), freedom)
