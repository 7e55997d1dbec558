"""The ladder: the ways to write one of our kernels, from the loops to the tuned form."""

from dataclasses import dataclass
from statistics import median

from hotkernels.results import Case, Column, KernelResult, Role, Run
from hotkernels.timing.intervals import Ratio

from . import eligibility, speed
from .speed import Duel


@dataclass(frozen=True)
class Rung:
    """`rewrites` are the roles that it is a step up from, the nearest first."""

    number: str
    title: str
    rewrites: tuple[Role, ...] = ()


RUNGS: dict[Role, Rung] = {
    "reference": Rung("1", "Python loops"),
    "textbook": Rung("2a", "Textbook NumPy", ("reference",)),
    "baseline": Rung("2b", "Vectorized NumPy", ("textbook", "reference")),
    "derived": Rung("3", "Loops + @njit", ("reference",)),
    "everyday": Rung("4", "Everyday Numba", ("derived", "baseline")),
    "vectormath": Rung("5", "+ vector math", ("everyday", "baseline")),
    "fast": Rung("6", "Tuned Numba", ("vectormath", "everyday", "derived", "baseline")),
}


@dataclass(frozen=True)
class Ladder:
    """A kernel's rungs by role, and its ranked cases in the main setting."""

    kernel: KernelResult
    columns: dict[Role, Column]
    cases: list[Case]

    def duels(self, role: Role, rival: Role = "baseline") -> list[Duel]:
        if role not in self.columns or rival not in self.columns:
            return []
        return speed.duels(self.cases, self.columns[role].name, [self.columns[rival].name])


@dataclass(frozen=True)
class Standing:
    """A rung against vectorized NumPy. That has no `ratio`, nor has a rung that is never ranked.

    `parts` are the ratios of its kernels or, for one kernel, of its inputs. `left_out` counts the
    inputs on which it or NumPy is not ranked.
    """

    column: Column
    ratio: Ratio | None
    parts: dict[str, Ratio]
    inputs: int
    left_out: int
    lines: int | None


def ladders(run: Run) -> list[Ladder]:
    """Of our kernels that have a rung to set against NumPy, all in the same setting."""
    ours = [kernel for kernel in run.kernels if speed.with_role(kernel, "fast")]
    settings = list(speed.by_setting(case for kernel in ours for case in kernel.cases))
    found = []
    for kernel in ours:
        checked = {column.role: column for column in kernel.columns if kernel.checks_of(column)}
        columns = {role: checked[role] for role in RUNGS if role in checked}
        cases = [case for case in eligibility.ranked(kernel) if case.setting == settings[0]]
        found.append(Ladder(kernel, columns, cases))
    return [ladder for ladder in found if any(map(ladder.duels, RUNGS))]


def standings(over: list[Ladder]) -> dict[Role, Standing]:
    """The rungs of any of these ladders."""
    setting = over[0].cases[0].setting
    timed = sum(case.setting == setting for ladder in over for case in ladder.kernel.cases)
    found = {}
    for role in RUNGS:
        by_kernel = {ladder.kernel.name: duels for ladder in over if (duels := ladder.duels(role))}
        every = [duel for duels in by_kernel.values() for duel in duels]
        if not (columns := [ladder.columns[role] for ladder in over if role in ladder.columns]):
            continue
        lines = [column.lines for column in columns if column.lines]
        parts = {name: speed.overall(duels) for name, duels in by_kernel.items()}
        found[role] = Standing(
            column=columns[0],
            ratio=speed.overall(every) if every else None,
            parts=parts if len(over) > 1 else {duel.case.id: duel.ratio for duel in every},
            inputs=len(every),
            left_out=timed - len(every) if every else 0,
            lines=round(median(lines)) if lines else None,
        )
    return found


def on_long_calls(over: list[Ladder], role: Role) -> list[Duel]:
    return [duel for ladder in over for duel in ladder.duels(role) if duel.is_long]


def largest(cases: list[Case]) -> Case:
    return max(cases, key=lambda case: (case.flops or 0, case.n))


def seconds_an_operation(over: list[Ladder]) -> tuple[float, float] | None:
    """Of the loops and of NumPy: the median over each kernel's largest input that both ran."""
    pairs = [
        [
            speed.seconds(case, ladder.columns[role].name) / case.flops
            for role in ("reference", "baseline")
        ]
        for ladder in over
        if (duels := ladder.duels("reference"))
        and (case := largest([duel.case for duel in duels])).flops
    ]
    return (median(p[0] for p in pairs), median(p[1] for p in pairs)) if pairs else None
