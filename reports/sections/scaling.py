"""Time against size, with crossovers, the cost of compiling, and every timing of the run."""

from typing import Any

from markupsafe import Markup
from matplotlib.ticker import EngFormatter

from hotkernels.results import Case, KernelResult, Run

from .. import column_style, figures, text, wording
from ..analysis import eligibility, roofline, speed
from . import Section

ORDER = 30


def build(run: Run) -> Section | None:
    kernels = [_kernel(run, kernel) for kernel in run.kernels if kernel.cases]
    context = {"kernels": kernels, "alone": run.profile == "full"}
    return Section("Time against size", context) if kernels else None


def _kernel(run: Run, kernel: KernelResult) -> dict[str, Any]:
    cases = eligibility.ranked(kernel)
    main = speed.main_setting(cases)
    curves = [s for s in speed.by_series(main).values() if len(s) > 1 and not s[0].held_out]
    ranked = {case.id: case for case in cases}
    return {
        "name": kernel.name,
        "labels": kernel.labels,
        "baseline": kernel.labels[kernel.baseline],
        "panels": [(_figure(run, kernel, curve), _crossovers(kernel, curve)) for curve in curves],
        "compiling": list(filter(None, (_compiling(kernel, main, n) for n in kernel.labels))),
        "rows": [_row(run, kernel, case, ranked.get(case.id)) for case in kernel.cases],
    }


def _figure(run: Run, kernel: KernelResult, curve: list[Case]) -> Markup:
    figure = figures.panel((4.2, 3.5))
    axes, styles = figure.subplots(), column_style.styles(run)
    for column in kernel.columns:
        if timed := [case for case in curve if column.name in case.timings]:
            main = column.role in ("fast", "baseline", "user")
            axes.plot(
                [case.n for case in timed],
                [speed.seconds(case, column.name) for case in timed],
                label=column.label,
                linewidth=2 if main else 0.9,
                zorder=3 if main else 2,
                **styles[column.name],
            )
    title = " · ".join(
        filter(None, [curve[0].series, wording.setting(curve[0].dtype, curve[0].threads)])
    )
    axes.set(xscale="log", yscale="log", xlabel="N", ylabel="time per call")
    axes.set_title(title, fontsize=9)
    figures.plain_log_ticks(axes.xaxis, EngFormatter(sep=""))
    figures.plain_log_ticks(axes.yaxis, EngFormatter("s"))
    axes.grid()
    figure.legend(loc="outside lower center", ncols=3, fontsize=8, columnspacing=1)
    return figures.image(figure, f"Time per call of {kernel.name} against N, for {title}")


def _crossovers(kernel: KernelResult, curve: list[Case]) -> str:
    baseline = kernel.labels[kernel.baseline]
    found = [
        f"{label} {'overtakes' if after.ratio.verdict == 'faster' else 'falls behind'} {baseline} "
        f"between N={before.case.n:,} and {after.case.n:,}."
        for name, label in kernel.labels.items()
        for before, after in speed.crossovers(curve, name, kernel.baseline)
    ]
    return " ".join(found) or f"No column was seen to cross {baseline} at these sizes."


def _compiling(kernel: KernelResult, cases: list[Case], column: str) -> str | None:
    first = speed.start_up(kernel, column, cases[0].dtype) if cases else None
    duels = speed.duels(cases, column, [kernel.baseline])
    if not first or not duels:
        return None
    did = "reused compiled code and took" if first.cached else "compiled in"
    sentence = f"{kernel.labels[column]}: the first call {did} {text.seconds(first.seconds)}"
    for call in kernel.first_calls:
        if call.column == column and call.fresh_process and call.cached:
            sentence += f" (the next process’s first call took {text.seconds(call.seconds)})"
    repaid = sorted(
        (calls, wording.size(duel.case))
        for duel in duels
        if (calls := speed.calls_to_repay(first, duel))
    )
    if not repaid:
        return f"{sentence}, which no timed input repays."
    ends = dict.fromkeys([repaid[0], repaid[-1]])
    after = ", or ".join(f"{wording.count(calls, 'call')} at {size}" for calls, size in ends)
    return f"{sentence}. Against {kernel.labels[kernel.baseline]} that is repaid after {after}."


def _row(run: Run, kernel: KernelResult, case: Case, ranked: Case | None) -> dict[str, Any]:
    cells: dict[str, dict[str, Any]] = {}
    for column in kernel.columns:
        name = column.name
        if ranked and name in ranked.timings:
            duels = speed.duels([ranked], name, [kernel.baseline])
            point = roofline.point(run, ranked, name) if column.role == "fast" else None
            cells[name] = {
                "seconds": speed.seconds(ranked, name),
                "ratio": duels[0].ratio if duels else None,
                "peak": ranked.timings[name].peak_bytes,
                "share": point.share if point else None,
            }
        else:
            cells[name] = {"reason": wording.unranked(kernel, case, column)}
    return {
        "case": case,
        "setting": wording.setting(case.dtype, case.threads),
        "cells": cells,
        "winners": speed.winners(ranked) if ranked and len(ranked.timings) > 1 else [],
    }
