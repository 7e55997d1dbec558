"""Is it really faster?"""

import itertools
import textwrap
from collections import Counter
from typing import Any, get_args

import numpy as np
from markupsafe import Markup

from hotkernels.results import RIVAL_ROLES, Case, Column, KernelResult, Role, Run
from hotkernels.timing.intervals import MARGIN, Ratio

from .. import choice, column_style, figures, text, wording
from ..analysis import eligibility, speed
from ..analysis.speed import Duel
from . import Section

ORDER = 20

Ranked = list[tuple[KernelResult, list[Case]]]


def build(run: Run) -> Section | None:
    ranked = [(kernel, cases) for kernel in run.kernels if (cases := eligibility.ranked(kernel))]
    if not ranked:
        return None
    rows = [_row(kernel, speed.main_setting(cases)) for kernel, cases in ranked]
    columns = [
        column
        for column in wording.all_columns(run.kernels)
        if any(column.name in row["ratios"] for row in rows)
    ]
    field = {kernel.name: speed.against_field(kernel, cases) for kernel, cases in ranked}
    noise = speed.self_comparisons(run)
    figure = _figure(run, rows, columns) if columns else None
    findings = _own_findings(run.kernels, ranked, field)
    # A run of users' kernels alone has no ladder, so this figure opens its page.
    opens = figure and all(row["advice"] for row in rows)
    context = {
        "findings": findings,
        "rows": rows,
        "columns": columns,
        "settings": wording.listing(dict.fromkeys(row["setting"] for row in rows)),
        "figure": None if opens else figure,
        "field": _field_table(ranked, field),
        "noise": _noise_sentence(noise),
        "not_timed": wording.rivals_not_timed(run),
        "long_call": wording.LONG_CALL,
        "margin": MARGIN - 1,
    }
    caption = f"Geometric means over the inputs, with 95% intervals ({context['settings']})."
    picture = (figure, caption) if figure and opens else None
    return Section("Is it faster?", context, findings, picture=picture)


def _row(kernel: KernelResult, cases: list[Case]) -> dict[str, Any]:
    duels = {name: speed.duels(cases, name, [kernel.baseline]) for name in kernel.labels}
    ours = speed.with_role(kernel, "fast")  # then the ladder gives the advice
    return {
        "kernel": kernel.name,
        "baseline": kernel.labels[kernel.baseline],
        "setting": wording.setting(cases[0].dtype, cases[0].threads),
        "inputs": len(cases),
        "ratios": {
            name: (speed.overall(found), len(found)) for name, found in duels.items() if found
        },
        "advice": None if ours else choice.fastest(kernel, cases, get_args(Role)),
    }


def _field_table(ranked: Ranked, field: dict[str, list[Duel]]) -> dict[str, Any] | None:
    settings = speed.by_setting(d.case for duels in field.values() for d in duels if d.is_long)
    rows = []
    for kernel, _ in ranked:
        if duels := field[kernel.name]:
            groups = [[d for d in duels if d.is_long and d.case.setting == s] for s in settings]
            groups.append([duel for duel in duels if not duel.is_long])
            worst = min(duels, key=lambda duel: (not duel.is_long, duel.ratio.value))
            setting = wording.setting(worst.case.dtype, worst.case.threads)
            unseen = [duel for duel in duels if duel.is_long and duel.case.held_out]
            rows.append(
                {
                    "kernel": kernel.name,
                    "ratios": [speed.overall(group) if group else None for group in groups],
                    "held_out": speed.overall(unseen) if unseen else None,
                    "worst": worst.ratio,
                    "where": f"against {kernel.labels[worst.rival]} at {wording.size(worst.case)}",
                    "setting": setting,
                }
            )
    headings = [*itertools.starmap(wording.setting, settings), "Short calls"]
    return {"headings": headings, "rows": rows} if rows else None


def _own_findings(
    every_kernel: list[KernelResult], ranked: Ranked, field: dict[str, list[Duel]]
) -> list[str]:
    by_kernel = {
        kernel.name: duels
        for kernel, cases in ranked
        for fast in speed.with_role(kernel, "fast")
        if (duels := speed.duels(cases, fast, [kernel.baseline]))
    }
    findings = []
    if by_kernel:
        every = list(itertools.chain(*by_kernel.values()))
        means = sorted((speed.overall(duels).value, name) for name, duels in by_kernel.items())
        ends = [f"{text.times(value)} on {name}" for value, name in (means[0], means[-1])]
        span = f", from {ends[0]} to {ends[1]}" if means[1:] else ""
        findings.append(
            f"Over {wording.count(len(every), 'input')}, tuned Numba is "
            f"{wording.compared_with(speed.overall(every), 'vectorized NumPy')}{span}."
            + _left_out(every_kernel, len(every))
        )
    duels = list(itertools.chain(*field.values()))
    timed = {c.label: c for k, cases in ranked for c in k.columns if _is_timed_rival(c, cases)}
    if duels and timed.keys() - {"NumPy"}:
        rivals = f"the fastest of {wording.listing(timed)}" if len(timed) > 1 else next(iter(timed))
        findings.insert(0, _headline(duels, rivals) + _rivals_left_out(every_kernel))
    return findings


def _headline(duels: list[Duel], rivals: str) -> str:
    """Short calls stand apart, since they measure the cost of calling more than the kernel."""
    long, short = ([duel for duel in duels if duel.is_long == is_long] for is_long in (True, False))
    verdicts = Counter(duel.ratio.verdict for duel in long or short)
    length = f"{wording.LONG_CALL} or more" if long else f"under {wording.LONG_CALL}"
    headline = (
        f"On calls that take its best rival {length}, tuned Numba is "
        f"{wording.compared_with(speed.overall(long or short), rivals)}: ahead on "
        f"{wording.count(verdicts['faster'], 'input')}, level on "
        f"{verdicts['no detectable difference']} and behind on {verdicts['slower']}."
    )
    if long and short:
        lead = speed.overall(short)
        headline += (
            f" On {wording.count(len(short), 'shorter call')} it is "
            f"{wording.relative(lead)} ({wording.spread(lead)})."
        )
    return headline


def _left_out(kernels: list[KernelResult], counted: int) -> str:
    timed = sum(len(kernel.cases) for kernel in kernels if speed.with_role(kernel, "fast"))
    return wording.left_out(timed - counted) if timed > counted else ""


def _rivals_left_out(kernels: list[KernelResult]) -> str:
    busy = sum(
        eligibility.oversteps(case, name)
        for kernel in kernels
        for case in kernel.cases
        for name in case.timings.keys() & speed.with_role(kernel, "fast", *RIVAL_ROLES)
    )
    return f" That leaves out {wording.count(busy, 'timing')} that used too many cores." * bool(
        busy
    )


def _is_timed_rival(column: Column, cases: list[Case]) -> bool:
    return column.role in RIVAL_ROLES and any(column.name in case.timings for case in cases)


def _noise_sentence(noise: list[Ratio]) -> str | None:
    if not noise:
        return None
    gaps = [max(ratio.value, 1 / ratio.value) - 1 for ratio in noise]
    alarms = sum(ratio.verdict != "no detectable difference" for ratio in noise)
    return (
        f"On {wording.count(len(noise), 'input')}, one function was also timed against itself. "
        f"The two timings were typically {np.median(gaps):.1%} apart, at most {max(gaps):.1%}, "
        f"and were called different {wording.count(alarms, 'time')}."
    )


def _figure(run: Run, rows: list[dict[str, Any]], columns: list[Column]) -> Markup:
    figure = figures.panel((5.2, 1.7 + 0.4 * len(rows)))
    axes, styles = figure.subplots(), column_style.styles(run)
    rungs = ("reference", "derived", "everyday", "vectormath")  # the ladder shows those
    shown = [column for column in columns if column.role not in rungs] or columns
    for offset, column in zip(np.linspace(-0.3, 0.3, len(shown) + 2)[1:], shown, strict=False):
        points = [
            (i, r["ratios"][column.name][0])
            for i, r in enumerate(rows)
            if column.name in r["ratios"]
        ]
        style = styles[column.name]
        style["markersize"] = 7 if column.role in ("fast", "user") else 5
        axes.errorbar(
            [ratio.value for _, ratio in points],
            [place + offset for place, _ in points],
            xerr=np.transpose([(r.value - r.low, r.high - r.value) for _, r in points]),
            linestyle="none",
            label=column.label,
            **style,
        )
    for place in range(0, len(rows), 2):
        axes.axhspan(place - 0.5, place + 0.5, color="#f3f3f0", zorder=0)
    axes.axvline(1, color=figures.COLOURS["vectorized"], linewidth=1.2, zorder=1)
    axes.set(xscale="log", ylim=(len(rows) - 0.5, -0.5))
    figures.speed_ticks(axes)
    axes.set_yticks(range(len(rows)), [row["kernel"] for row in rows])
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    baselines = " or ".join(dict.fromkeys(row["baseline"] for row in rows))
    axes.set_title(f"Speed against {textwrap.shorten(baselines, 45, placeholder='…')}")
    figure.legend(loc="outside lower center", ncols=3)
    return figures.image(figure, "Each column's speed-up over the baseline, by kernel")
