"""Which probes there is time and memory for."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

lazy from tqdm import tqdm

from hotkernels.agreement.probes import Probe

SECONDS = 10  # for one rewrite, after which a family gets one probe at most
LARGEST = 1_500_000  # elements, in an argument or the result of a longer call
BLOCK_SIZES = 4099  # up to this length a longer call is worth waiting for
PATIENT, BRISK = 2.0, 0.2  # the seconds that it may take, up to that length and beyond


class Cost(NamedTuple):
    length: int
    seconds: float
    size: int


class Budget:
    def __init__(self) -> None:
        self.left_out = Counter[str]()  # for lack of time, by family
        self._spent, self._families = 0.0, set[str]()
        self._costs: defaultdict[str | None, list[Cost]] = defaultdict(list)

    def allows(self, probe: Probe, optional: bool) -> bool:
        """A chain of refills is never broken, since each builds on the one before."""
        served = probe.family in self._families and probe.family != "refilled"
        if self._spent > SECONDS and (optional or served):
            self.left_out[probe.family] += 1
            return False
        if probe.family != "longer" or not self._costs[probe.series]:
            return True
        forecast = _forecast(self._costs[probe.series], probe.length)
        if forecast.size > LARGEST:
            return False
        if probe.length > BLOCK_SIZES:
            return forecast.seconds <= BRISK
        if forecast.seconds > PATIENT:
            self.left_out[probe.family] += 1
        return forecast.seconds <= PATIENT

    def charge(self, probe: Probe, seconds: float, size: int) -> None:
        self._spent += seconds
        self._families.add(probe.family)
        self._costs[probe.series].append(Cost(probe.length, seconds, size))


def progress[T](steps: Sequence[T], title: str) -> Iterable[T]:
    """With a bar, once they have kept the user waiting."""
    return tqdm(
        steps, title, leave=False, delay=2, mininterval=1, bar_format="{l_bar}{bar}| {n}/{total}"
    )


def _forecast(known: list[Cost], length: int) -> Cost:
    """By the power that the costs so far show, or else as if they were quadratic."""
    last = known[-1]
    earlier = next((cost for cost in reversed(known) if 1.5 * cost.length < last.length), None)

    def grown(field: str) -> float:
        power, now = 2.0, getattr(last, field)
        if earlier:
            power = math.log(now / getattr(earlier, field), last.length / earlier.length)
        return now * (length / last.length) ** min(max(power, 1), 4)

    return Cost(length, grown("seconds"), int(grown("size")))
