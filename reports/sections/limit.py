"""How near the machine's limit each kernel runs."""

from typing import Any

import numpy as np
from markupsafe import Markup

from hotkernels.results import Limit, Run

from .. import column_style, figures, wording
from ..analysis import eligibility, roofline, speed
from . import Section

ORDER = 60


def build(run: Run) -> Section | None:
    rows: list[dict[str, Any]] = []
    for kernel in run.kernels:
        cases = [c for c in speed.main_setting(eligibility.ranked(kernel)) if c.bytes and c.flops]
        if duels := speed.against_field(kernel, cases):
            duel = max(reversed(duels), key=lambda duel: duel.case.bytes or 0)
            fast = speed.with_role(kernel, "fast")[0]
            points = {name: roofline.point(run, duel.case, name) for name in (fast, duel.rival)}
            if points[fast]:
                rows.append({"kernel": kernel, "duel": duel, "fast": fast, "points": points})
    if not rows:
        return None
    first = rows[0]["duel"].case
    rows = [row for row in rows if row["duel"].case.setting == first.setting]
    limit = next(limit for limit in run.limits if limit.threads == first.threads)
    context = {
        "rows": rows,
        "limits": run.limits,
        "cache_known": bool(run.machine.cache_bytes or limit.cached_bytes),
        "dtype": first.dtype,
        "setting": wording.setting(first.dtype, first.threads),
        "figure": _figure(run, rows, limit, first.dtype),
    }
    return Section("The machine’s limit", context)


def _figure(run: Run, rows: list[dict[str, Any]], limit: Limit, dtype: str) -> Markup:
    figure = figures.panel((4.6, 3.8))
    axes, styles, labelled = figure.subplots(), column_style.styles(run), set()
    intensities = [row["points"][row["fast"]].intensity for row in rows]
    ridge = limit.flops[dtype] / limit.bytes
    span = np.array([min(*intensities, ridge) / 1.6, ridge, max(*intensities, ridge) * 1.6])
    roof = np.minimum(span * limit.bytes, limit.flops[dtype]) / 1e9
    axes.plot(span, roof, color="#1c1c1c", linewidth=1.4, label="limit")
    placed: list[float] = []
    for number, row in enumerate(rows, start=1):
        x, rates = intensities[number - 1], [p.rate / 1e9 for p in row["points"].values()]
        axes.plot([x, x], rates, color="#bbb", linewidth=0.8)
        for name, rate in zip(row["points"], rates, strict=True):
            label = None if name in labelled else row["kernel"].labels[name]
            axes.plot(x, rate, linestyle="none", label=label, **styles[name])
            labelled.add(name)
        crowded = any(abs(np.log(x / other)) < 0.25 for other in placed)
        offset = (-10 if crowded else 5, -3)
        axes.annotate(str(number), (x, rates[0]), offset, textcoords="offset points", fontsize=8.5)
        placed.append(x)
    axes.set(
        xscale="log", yscale="log", xlabel="operations per byte", ylabel="10⁹ operations a second"
    )
    for axis in (axes.xaxis, axes.yaxis):
        figures.plain_log_ticks(axis, "{:g}")
    axes.grid()
    figure.legend(loc="outside lower center", ncols=3)
    return figures.image(figure, "Roofline: each kernel's rate under the machine's limit")
