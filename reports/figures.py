"""One look for every figure, and one colour for each form."""

import base64
import html
import io
import itertools
import math
import re
from collections.abc import Callable
from contextlib import AbstractContextManager

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = {
    "loops": "#000000",
    "njit": "#56B4E9",
    "vectorized": "#0072B2",
    "everyday": "#8C510A",
    "vectormath": "#7B3294",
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


def files_of(page: str) -> dict[str, str]:
    """A page's figures as SVG files, named after their descriptions."""
    files: dict[str, str] = {}
    for description, data in re.findall(
        r'<img alt="([^"]*)" src="data:image/svg\+xml;base64,([^"]*)"', page
    ):
        stem = "-".join(re.findall("[a-z0-9]+", html.unescape(description).lower()))[:90]
        names = (f"{stem}{f'-{n}' if n > 1 else ''}.svg" for n in itertools.count(1))
        files[next(name for name in names if name not in files)] = base64.b64decode(data).decode()
    return files


def speed_ticks(axes: Axes, most: int = 9) -> None:
    """For speed-ups along a log axis: 100× on the slower side, never 0.01×."""
    low, high = axes.get_xlim()
    steps = (2, 4, 10, 100, 1000)
    step = next((each for each in steps if math.log(high / low, each) < most), steps[-1])
    powers = range(math.ceil(math.log(low, step)), math.floor(math.log(high, step)) + 1)
    axes.set_xticks([float(step) ** p for p in powers], [f"{step ** abs(p):,}×" for p in powers])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("← slower | faster →", x=math.log(1 / low, high / low))


def plain_log_ticks(axis: Axis, label: str | Callable[[float], str]) -> None:
    """Ticks of a log axis as ordinary numbers: at 1, 2 and 5 if it spans few decades."""
    low, high = sorted(axis.get_view_interval())
    write = label.format if isinstance(label, str) else label
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,), numticks=9))
    axis.set_major_formatter(lambda value, _: write(value))
    axis.set_minor_locator(NullLocator())
