"""Is it really faster, and which should I use?"""

import itertools
from collections import Counter
from typing import Any

import numpy as np
from markupsafe import Markup

from hotkernels.results import PEER_ROLES, Case, Column, KernelResult, Run
from hotkernels.timing.intervals import MARGIN, Ratio

from .. import column_style, figures, text, wording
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
    context = {
        "rows": rows,
        "columns": columns,
        "settings": wording.listing(dict.fromkeys(row["setting"] for row in rows)),
        "figure": _figure(run, rows, columns) if columns else None,
        "field": _field_table(ranked, field),
        "noise": _noise_sentence(noise),
        "margin": MARGIN - 1,
    }
    findings = [*_own_findings(run.kernels, ranked, field), *_users_findings(ranked)]
    return Section("Is it faster?", context, findings)


def _row(kernel: KernelResult, cases: list[Case]) -> dict[str, Any]:
    duels = {name: speed.duels(cases, name, [kernel.baseline]) for name in kernel.labels}
    return {
        "kernel": kernel.name,
        "baseline": kernel.labels[kernel.baseline],
        "setting": wording.setting(cases[0].dtype, cases[0].threads),
        "inputs": len(cases),
        "ratios": {
            name: (speed.overall(found), len(found)) for name, found in duels.items() if found
        },
        "advice": _advice(kernel, cases),
    }


def _advice(kernel: KernelResult, cases: list[Case]) -> str:
    contested = [case for case in cases if len(case.timings) > 1]
    if not contested:
        return "nothing to compare"
    contested.sort(key=lambda case: -min(speed.seconds(case, name) for name in case.timings))
    winners = [speed.winners(case) for case in contested]
    wins = Counter(name for names in winners for name in names)
    leader = max(wins, key=lambda name: wins[name])  # of equals, the winner of the longest call
    equals = [name for name in wins if all(name in names for names in winners if leader in names)]
    exceptions: dict[str, list[Case]] = {}
    for case, names in zip(contested, winners, strict=True):
        if leader not in names:
            exceptions.setdefault(kernel.labels[names[0]], []).append(case)
    advice = " or ".join(kernel.labels[name] for name in equals)
    places = (
        f"{label} on {len(won)} inputs with N\u00a0≤\u00a0{max(case.n for case in won):,}"
        if won[1:]
        else f"{label} at {wording.size(won[0])}"
        for label, won in exceptions.items()
    )
    return f"{advice}; but {'; '.join(places)}" if exceptions else f"{advice}, on every input"


def _field_table(ranked: Ranked, field: dict[str, list[Duel]]) -> dict[str, Any] | None:
    settings = speed.by_setting(duel.case for duels in field.values() for duel in duels)
    rows = []
    for kernel, _ in ranked:
        if duels := field[kernel.name]:
            groups = [[d for d in duels if d.case.setting == s] for s in settings]
            worst = min(duels, key=lambda duel: duel.ratio.value)
            setting = wording.setting(worst.case.dtype, worst.case.threads)
            unseen = [duel for duel in duels if duel.case.held_out]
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
    headings = list(itertools.starmap(wording.setting, settings))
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
            f"Over {wording.count(len(every), 'input')}, Numba is "
            f"{wording.compared_with(speed.overall(every), 'vectorized NumPy')}{span}."
            + _left_out(every_kernel, len(every))
        )
    duels = list(itertools.chain(*field.values()))
    peers = {c.label: c for k, cases in ranked for c in k.columns if _is_timed_peer(c, cases)}
    if duels and peers:
        verdicts = Counter(duel.ratio.verdict for duel in duels)
        rivals = f"the fastest of {wording.listing(['NumPy'] * bool(by_kernel) + list(peers))}"
        findings.append(
            f"Numba is {wording.compared_with(speed.overall(duels), rivals)}: ahead on "
            f"{wording.count(verdicts['faster'], 'input')}, level on "
            f"{verdicts['no detectable difference']} and behind on {verdicts['slower']}."
            + _rivals_left_out(every_kernel)
        )
    return findings


def _left_out(kernels: list[KernelResult], counted: int) -> str:
    missing = (
        sum(len(kernel.cases) for kernel in kernels if speed.with_role(kernel, "fast")) - counted
    )
    if not missing:
        return ""
    return (
        f" That leaves out {wording.count(missing, 'input')}, on which one of them is not ranked."
    )


def _rivals_left_out(kernels: list[KernelResult]) -> str:
    busy = sum(
        eligibility.oversteps(case, name)
        for kernel in kernels
        for case in kernel.cases
        for name in case.timings.keys() & speed.with_role(kernel, "fast", "baseline", *PEER_ROLES)
    )
    return f" That leaves out {wording.count(busy, 'timing')} that used too many cores." * bool(
        busy
    )


def _is_timed_peer(column: Column, cases: list[Case]) -> bool:
    return column.role in PEER_ROLES and any(column.name in case.timings for case in cases)


def _users_findings(ranked: Ranked) -> list[str]:
    """Each of a user's columns against the baseline, the Numba form and their earlier columns."""
    findings = []
    for kernel, cases in ranked:
        ours = speed.with_role(kernel, "fast")
        rivals = speed.with_role(kernel, "baseline", "fast") if ours else []
        for name in speed.with_role(kernel, "user") if ours else kernel.labels:
            parts = [
                wording.compared_with(speed.overall(duels), kernel.labels[rival])
                for rival in rivals
                if (duels := speed.duels(cases, name, [rival]))
            ]
            if parts:
                findings.append(
                    f"On {kernel.name}, {kernel.labels[name]} is {wording.listing(parts)}."
                )
            rivals.append(name)
    return findings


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
    figure = figures.panel((5.2, 1.3 + 0.42 * len(rows)))
    axes, styles = figure.subplots(), column_style.styles(run)
    shown = [column for column in columns if column.role != "reference"] or columns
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
    axes.set(
        xscale="log", xlabel="speed as a multiple of the baseline’s", ylim=(len(rows) - 0.5, -0.5)
    )
    figures.plain_log_ticks(axes.xaxis, "{:g}×")
    axes.set_yticks(range(len(rows)), [row["kernel"] for row in rows])
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    figure.legend(loc="outside upper center", ncols=3)
    return figures.image(figure, "Each column's speed-up over the baseline, by kernel")
