"""The picture of a ladder: a bar for each rung, with its speed-up and its lines of code."""

from markupsafe import Markup

from hotkernels.results import Role

from . import figures, wording
from .analysis.ladder import RUNGS, Standing


def draw(standings: dict[Role, Standing], title: str, size: tuple[float, float]) -> Markup:
    figure = figures.panel(size)
    axes = figure.subplots(subplot_kw={"xscale": "log"})
    for place, standing in enumerate(standings.values()):
        colour = figures.COLOURS[standing.column.name]
        value = standing.ratio.value if standing.ratio else 1
        axes.barh(place, value - 1, 0.62, left=1, color=colour, alpha=0.85)
        parts = [ratio.value for ratio in standing.parts.values()]
        axes.plot(parts, [place] * len(parts), "o", ms=3.5, mfc="white", mec="#333", mew=0.7)
    axes.axvline(1, color=figures.COLOURS["vectorized"], linewidth=1.4)
    axes.use_sticky_edges = False
    axes.margins(x=0.06)
    axes.set_ylim(len(standings) - 0.5, -0.5)
    figures.speed_ticks(axes, most=5 if size[0] > 5 else 3)
    axes.grid(axis="x")
    axes.set_axisbelow(True)
    axes.spines["left"].set_visible(False)
    places = range(len(standings))
    axes.set_yticks(places, [_name(role, standing) for role, standing in standings.items()])
    verdicts = axes.secondary_yaxis("right")
    verdicts.set_ticks(places, list(map(_speed, standings.values())), fontweight="bold")
    verdicts.spines["right"].set_visible(False)
    for side in (axes, verdicts):
        side.tick_params(axis="y", length=0)
    figure.suptitle(title, x=0.01, ha="left", fontsize=10.5, fontweight="bold")
    return figures.image(figure, f"Ladder: {title}")


def _name(role: Role, standing: Standing) -> str:
    name = f"{RUNGS[role].number}. {RUNGS[role].title}"
    return f"{name}\n{wording.count(standing.lines, 'line')}" if standing.lines else name


def _speed(standing: Standing) -> str:
    if standing.ratio:
        return wording.relative(standing.ratio) + "*" * bool(standing.left_out)
    return "the baseline" if standing.column.role == "baseline" else "not ranked"
