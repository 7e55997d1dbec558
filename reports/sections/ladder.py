"""How the speed is won, rung by rung, and which rung to use."""

import tomllib
from pathlib import Path
from typing import Any

from hotkernels.results import Case, Role, Run

from .. import choice, ladder_figure, listings, text, wording
from ..analysis import eligibility, roofline, speed
from ..analysis import ladder as analysis
from ..analysis.ladder import RUNGS, Ladder, Standing
from . import Section

ORDER = 15

CHANGES = tomllib.loads((Path(__file__).parents[1] / "templates/rungs.toml").read_text("utf-8"))
TO_WRITE: tuple[Role, ...] = ("textbook", "baseline", "derived", "everyday", "vectormath")
TO_IMPORT: tuple[Role, ...] = ("reference", "baseline", "fast", "library", "user")
NUMBA_RUNGS: dict[Role, str] = {
    "derived": "the loops under a bare @njit are",
    "everyday": "everyday Numba is",
    "vectormath": "everyday Numba with our vector math is",
    "fast": "tuned Numba is",
}


def build(run: Run) -> Section | None:
    if not (ladders := analysis.ladders(run)):
        return None
    overall = analysis.standings(ladders)
    setting = wording.setting(*ladders[0].cases[0].setting)
    context = {
        "setting": setting,
        "rungs": [(RUNGS[role], CHANGES["every_kernel"][role]) for role in overall],
        "kernels": [_kernel(run, ladder) for ladder in ladders],
        "wins": _wins(ladders),
        "long_calls": _long_calls(ladders),
        "partial": any(standing.left_out for standing in overall.values()),
    }
    subject = f"{len(ladders)} kernels" if ladders[1:] else ladders[0].kernel.name
    picture = ladder_figure.draw(overall, f"Speed against NumPy, over {subject}", (5.2, 3.8))
    findings = list(
        filter(None, [_loops_finding(ladders, overall), _numba_finding(ladders, overall)])
    )
    return Section(
        "How the speed is won",
        context,
        findings,
        headlines=2,
        picture=(picture, _caption(ladders, overall, setting)),
    )


def _caption(ladders: list[Ladder], overall: dict[Role, Standing], setting: str) -> str:
    caption = f"Bars are geometric means over inputs ({setting}), and dots are "
    caption += "kernels." if ladders[1:] else "single inputs."
    if ladders[1:] and any(standing.lines for standing in overall.values()):
        caption += " Lines of code are the median kernel’s."
    if any(standing.left_out for standing in overall.values()):
        caption += " * Not ranked on every input."
    return caption


def _loops_finding(ladders: list[Ladder], overall: dict[Role, Standing]) -> str | None:
    loops = overall.get("reference")
    if not loops or not loops.ratio:
        return None
    inputs = wording.count(loops.inputs, "input")
    if loops.left_out:
        inputs = f"the {loops.inputs} of {loops.inputs + loops.left_out} inputs that both ran"
    finding = f"Python loops are {wording.against(loops.ratio, 'NumPy')} over {inputs}"
    ratios = [duel.ratio for ladder in ladders for duel in ladder.duels("reference")]
    worst = min(ratios, key=lambda ratio: ratio.value)
    finding += f", and at worst {wording.relative(worst)}." if ratios[1:] else "."
    if paces := analysis.seconds_an_operation(ladders):
        finding += (
            " The interpreter looks up and boxes every number: an arithmetic operation typically "
            f"takes it {text.seconds(paces[0])}, and NumPy {text.seconds(paces[1])}."
        )
    return finding


def _numba_finding(ladders: list[Ladder], overall: dict[Role, Standing]) -> str | None:
    parts = [
        f"{subject} {wording.relative(ratio)}{_coverage(overall[role]) * (role != 'fast')}"
        for role, subject in NUMBA_RUNGS.items()
        if role in overall and (ratio := overall[role].ratio)
    ]
    if not parts:
        return None
    finding = f"Against NumPy, {wording.listing(parts)}."
    if "fast" in overall and overall["fast"].left_out:
        finding += wording.left_out(overall["fast"].left_out)
    kernels = (ladder.kernel for ladder in ladders)
    field = [duel for k in kernels for duel in speed.against_field(k, eligibility.ranked(k))]
    if long := [duel for duel in field if duel.is_long]:
        finding += (
            f" On calls of {wording.LONG_CALL} or more, tuned Numba is "
            f"{wording.against(speed.overall(long), 'its best rival')}."
        )
    return finding


def _coverage(standing: Standing) -> str:
    timed = standing.inputs + standing.left_out
    return f" (on {standing.inputs} of {timed} inputs)" if standing.left_out else ""


def _long_calls(ladders: list[Ladder]) -> str | None:
    parts = [
        f"{subject} {wording.relative(ratio := speed.overall(duels))} ({wording.spread(ratio)})"
        for role, subject in NUMBA_RUNGS.items()
        if role != "derived" and (duels := analysis.on_long_calls(ladders, role))
    ]
    if not parts:
        return None
    return f"On calls that take NumPy {wording.LONG_CALL} or more, {wording.listing(parts)}."


def _wins(ladders: list[Ladder]) -> str | None:
    """How often each rung that one could write beats NumPy."""
    parts = []
    for role, subject in NUMBA_RUNGS.items():
        verdicts = [speed.overall(d).verdict for ladder in ladders if (d := ladder.duels(role))]
        if verdicts and role in TO_WRITE:
            parts.append(f"{subject} ahead on {verdicts.count('faster')} of {len(verdicts)}")
    return f"Kernel by kernel against NumPy, {wording.listing(parts)}." if parts else None


def _kernel(run: Run, ladder: Ladder) -> dict[str, Any]:
    kernel, standings = ladder.kernel, analysis.standings([ladder])
    changes = CHANGES["every_kernel"] | CHANGES.get(kernel.name, {})
    rungs = [
        {
            "rung": RUNGS[role],
            "column": column,
            "standing": standings.get(role),
            "change": changes[role],
            "evidence": _evidence(run, ladder, role),
            "code": listings.lines(column.source),
        }
        for role, column in ladder.columns.items()
    ]
    return {
        "result": kernel,
        "picture": ladder_figure.draw(standings, kernel.name, (4.2, 3.4)),
        "rungs": rungs,
        "to_write": choice.fastest(kernel, ladder.cases, TO_WRITE),
        "to_import": choice.fastest(kernel, ladder.cases, TO_IMPORT),
    }


def _evidence(run: Run, ladder: Ladder, role: Role) -> str:
    """What this run measured, beside the rung that this one rewrites."""
    column = ladder.columns[role]
    if ladder.kernel.failures(column):
        return "It failed its checks, so it is not ranked."
    if not (timed := [case for case in ladder.cases if column.name in case.timings]):
        reasons = {wording.unranked(ladder.kernel, case, column) for case in ladder.kernel.cases}
        return f"It is ranked on none of these inputs ({'; '.join(sorted(filter(None, reasons)))})."
    below = next((each for each in RUNGS[role].rewrites if ladder.duels(role, each)), None)
    if below is None:
        case = analysis.largest(timed)
        now = _measures(run, case, column.name)
        return f"At {wording.size(case)}: {'; '.join(f'{v} {what}' for what, v in now.items())}."
    duels = ladder.duels(role, below)
    case = analysis.largest([duel.case for duel in duels])
    now, before = (_measures(run, case, ladder.columns[each].name) for each in (role, below))
    facts = (
        f"{value} {what}" + (f" (was {before[what]})" if what in before else "")
        for what, value in now.items()
    )
    step = wording.against(speed.overall(duels), f"“{RUNGS[below].title}”")
    return (
        f"{step[0].upper()}{step[1:]} over {wording.count(len(duels), 'input')}. "
        f"At {wording.size(case)}: {'; '.join(facts)}."
    )


def _measures(run: Run, case: Case, column: str) -> dict[str, str]:
    seconds, peak = speed.seconds(case, column), case.timings[column].peak_bytes
    found = {"a row": text.seconds(seconds / case.n)}
    if case.flops:
        found["an operation"] = text.seconds(seconds / case.flops)
    if peak:
        found["of temporaries and result"] = text.memory(peak)
    if point := roofline.point(run, case, column):
        share = point.share
        found["of the machine’s limit"] = text.percent(share, 0) if share >= 0.01 else "under 1%"
    return found
