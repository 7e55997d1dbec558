"""Our vector math against its rivals."""

from statistics import geometric_mean as mean_time

from hotkernels.results import Elementwise
from hotkernels.timing.intervals import Ratio, geometric_mean, speedup

from .. import text, wording

OURS = "vectormath"


def rivals(races: list[Elementwise]) -> list[str]:
    return list(dict.fromkeys(name for race in races for name in race.timings if name != OURS))


def versus(race: Elementwise, rival: str) -> Ratio | None:
    if rival not in race.timings:
        return None
    return speedup(race.timings[rival].blocks, race.timings[OURS].blocks)


def table(races: list[Elementwise]) -> list[list[str]]:
    names = rivals(races)
    rows = [["function", "dtype", "an element", "worst ulp", *(f"against {n}" for n in names)]]
    for race in races:
        seconds = text.seconds(mean_time(race.timings[OURS].blocks) / race.n)
        ratios = (versus(race, name) for name in names)
        cells = (wording.relative(ratio) if ratio else "–" for ratio in ratios)
        rows.append([race.function, race.dtype, seconds, f"{race.ulp[OURS]:.1f}", *cells])
    return rows


def finding(races: list[Elementwise]) -> str:
    parts, behind = [], []
    for rival in rivals(races):
        ratios = [ratio for race in races if (ratio := versus(race, rival))]
        parts.append(wording.against(geometric_mean(ratios), rival))
        if losses := sum(ratio.verdict == "slower" for ratio in ratios):
            behind.append(f"{rival} on {losses} of {len(ratios)}")
    sentence = f"In a plain @njit loop, our vector math is {wording.listing(parts)}."
    return sentence + (f" It is behind {wording.listing(behind)}." if behind else "")
