"""What `hotkernels draw` prints: the tuned form's lead, and its share of the limit."""

from statistics import geometric_mean

from hotkernels.results import KernelResult, Run

from . import page, terminal, text, wording
from .analysis import eligibility, roofline, speed
from .analysis.speed import Duel


def inputs(run: Run, kernel: KernelResult) -> str:
    rows = [[kernel.name, "dtype", "tuned", "lead", "best rival", "of limit", "bound by", ""]]
    for duel in _duels(kernel):
        case, point = duel.case, roofline.point(run, duel.case, "numba")
        rows.append(
            [
                wording.size(case),
                case.dtype,
                text.seconds(speed.seconds(case, "numba")),
                text.times(duel.ratio.value),
                kernel.labels[duel.rival],
                *((text.percent(point.share, 0), point.bound) if point else ("–", "–")),
                "" if duel.is_long else "short call",
            ]
        )
    return terminal.table(rows)


def overall(run: Run) -> str:
    groups = {kernel.name: _duels(kernel) for kernel in run.kernels}
    if len(groups) > 1:
        groups["all"] = [duel for duels in groups.values() for duel in duels]
    titles = ["inputs", "lead", "95% interval", "float64", "float32", "least", "of limit"]
    rows = [["kernel", *titles, "short calls"]]
    rows += [[name, *_figures(run, duels)] for name, duels in groups.items()]
    notes = [
        f"Geometric means over calls that take the best rival {wording.LONG_CALL} or more. "
        "Short calls are the others.",
        *(f"BLAS of {line}" for line in wording.blas_by_rival(run)),
        *wording.rivals_not_timed(run),
        *(f"Not installed: {label}" for label in run.absent),
        *page.warnings(run),
    ]
    return "\n".join([terminal.table(rows), "", *notes])


def _duels(kernel: KernelResult) -> list[Duel]:
    return speed.against_field(kernel, eligibility.ranked(kernel))


def _figures(run: Run, duels: list[Duel]) -> list[str]:
    long = [duel for duel in duels if duel.is_long]
    shares = [point.share for duel in long if (point := roofline.point(run, duel.case, "numba"))]
    return [
        str(len(long)),
        _lead(long),
        wording.interval(speed.overall(long)) if long else "–",
        *(_lead([d for d in long if d.case.dtype == dtype]) for dtype in ("float64", "float32")),
        text.times(min(duel.ratio.value for duel in long)) if long else "–",
        text.percent(geometric_mean(shares), 0) if shares else "–",
        _lead([duel for duel in duels if not duel.is_long]),
    ]


def _lead(duels: list[Duel]) -> str:
    return text.times(speed.overall(duels).value) if duels else "–"
