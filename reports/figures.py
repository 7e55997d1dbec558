"""One look for every figure, and one colour for each form."""

import base64
import io
from collections.abc import Callable
from contextlib import AbstractContextManager

import matplotlib.style
from markupsafe import Markup
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = {
    "loops": "#000000",
    "njit": "#56B4E9",
    "vectorized": "#0072B2",
    "numba": "#D55E00",
    "textbook": "#999999",
    "sklearn": "#E69F00",
    "pytorch": "#CC79A7",
    "jax": "#009E73",
}
PANEL = (4.0, 3.0)  # inches: one panel fills a phone's width and stays legible


def style() -> AbstractContextManager[None]:
    settings = {
        "font.size": 9.5,
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "#e4e4e4",
        "legend.frameon": False,
        "legend.fontsize": 8.5,
        "svg.fonttype": "none",
        "text.parse_math": False,  # names from users' files stay text
    }
    return matplotlib.style.context(["default", settings])


def panel(size: tuple[float, float] = PANEL) -> Figure:
    return Figure(figsize=size, layout="constrained")


def image(figure: Figure, description: str) -> Markup:
    """The figure as an <img> that needs no other file."""
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata=dict.fromkeys(["Date", "Creator"]))
    data = base64.b64encode(drawing.getvalue()).decode()
    return Markup('<img alt="{}" src="data:image/svg+xml;base64,{}">').format(description, data)


def plain_log_ticks(axis: Axis, label: str | Callable[[float], str]) -> None:
    """Ticks of a log axis as ordinary numbers: at 1, 2 and 5 if it spans few decades."""
    low, high = sorted(axis.get_view_interval())
    write = label.format if isinstance(label, str) else label
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,), numticks=9))
    axis.set_major_formatter(lambda value, _: write(value))
    axis.set_minor_locator(NullLocator())
