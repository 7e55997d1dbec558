"""A benchmark's times: against size, or as bars if it has one size."""

import itertools
import math

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from hotkernels.verdict import Verdict

from . import figures
from .verdicts import measurements


class _Shown(Figure):
    """A notebook draws a plain figure only after pyplot has been used."""

    def _repr_html_(self) -> str:
        with figures.style():
            return figures.image(self, "Time per call")


def figure(benchmark: Verdict) -> Figure:
    rows = [row for row in measurements(benchmark) if not math.isnan(row["seconds"])]
    curves: dict[str, list] = {}
    for row in rows:
        label = " ".join(filter(None, [row["function"], row.get("shape")]))
        curves.setdefault(label, []).append(row)
    with figures.style():
        drawn = _Shown(figsize=(6, 3.8), layout="constrained")
        axes = drawn.subplots()
        if len({row["size"] for row in rows}) < 2:
            bars = axes.barh(list(curves), [points[0]["seconds"] for points in curves.values()])
            axes.bar_label(bars, [points[0]["verdict"] for points in curves.values()], padding=4)
            axes.set(xlabel="time per call", ylim=(len(curves) - 0.5, -0.5), xmargin=0.6)
            axes.xaxis.set_major_formatter(EngFormatter("s"))
            return drawn
        for (label, points), marker in zip(curves.items(), itertools.cycle("os^Dv"), strict=False):
            axes.plot(
                *([row[key] for row in points] for key in ("size", "seconds")),
                marker=marker,
                label=label,
            )
        axes.set(xscale="log", yscale="log", xlabel="size", ylabel="time per call")
        figures.plain_log_ticks(axes.xaxis, EngFormatter(sep=""))
        figures.plain_log_ticks(axes.yaxis, EngFormatter("s"))
        axes.grid()
        axes.legend(axes.lines, curves)  # by hand, or a name that starts with _ is left out
    return drawn
