"""Panels and axes that the trade-off figures share."""

from collections.abc import Sequence
from typing import Literal

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from hotkernels.results.tradeoffs import Metric

from .. import figures
from . import words

Unit = Literal["seconds", "number"]
GREY = "#666666"


def panel(title: str, xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure = figures.panel()
    axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel)
    axes.set_title(title, loc="left", fontweight="bold")
    axes.grid()
    axes.set_axisbelow(True)
    return figure, axes


def by_batch(title: str, ylabel: str, sizes: Sequence[int]) -> tuple[Figure, Axes]:
    """A panel with the batch size on a log axis."""
    figure, axes = panel(title, "batch size (rows)", ylabel)
    axes.set_xscale("log")
    *powers, whole = sorted(set(sizes))
    every = -(-len(powers) // 6) or 1
    ticks = [size for size in powers[::every] if size**1.2 < whole] + [whole]
    axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
    axes.set_xlim(1 / 1.5, whole * 1.5)
    axes.minorticks_off()
    return figure, axes


def log_axis(axis: Axis, unit: Unit = "number") -> None:
    """Call this after plotting. Labels are plain text, at 1, 2 and 5 if the span is short."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
    low, high = axis.get_view_interval()
    if high < 4 * low:
        low, high = low / 2, high * 2
        axis.axes.set(**{f"{axis.axis_name}lim": (low, high)})  # type: ignore[attr-defined]
    axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(lambda value, _: (_seconds if unit == "seconds" else _number)(value))


def score_axis(axes: Axes, metric: Metric) -> None:
    if not words.is_share(metric):
        return
    axes.yaxis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%" if share <= 1.0001 else "")


def mark_target(axes: Axes, score: float) -> None:
    axes.axhline(score, color=GREY, linewidth=0.8, linestyle=":")
    where = axes.get_yaxis_transform()
    axes.text(0.01, score, "target", transform=where, color=GREY, va="bottom", fontsize=8.5)


def _seconds(value: float) -> str:
    if value >= 0.9995:
        return f"{value:g} s"
    return f"{value * 1e3:g} ms" if value >= 0.9995e-3 else f"{value * 1e6:g} µs"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1 else f"{value:g}"
