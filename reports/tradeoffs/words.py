"""Phrases that both trade-off sections use."""

from collections.abc import Iterable

from hotkernels.results.tradeoffs import Comparison, Form, Task

from .. import text
from ..analysis.time_to_target import Entry, Standings, accuracy_interval

FORMS: dict[Form, str] = {"vectorized": "NumPy", "numba": "Numba"}


def listing(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def model(task: Task) -> str:
    if task.model == "softmax":
        return "softmax regression"
    return f"the {'-'.join(map(str, task.widths))} tanh network"


def classes(task: Task) -> str:
    names = [group[0] if len(group) == 1 else f"{group[0]}–{group[-1]}" for group in task.groups]
    if len(names) == 2:
        return " against ".join(names)
    return f"all {len(names)} classes"


def method(size: int, task: Task) -> str:
    if size == task.train_rows:
        return "GD"
    return "single-sample SGD" if size == 1 else f"batch {size}"


def accuracy(share: float, rows: int) -> str:
    low, high = accuracy_interval(share, rows)
    return f"{share:.1%} ({100 * low:.1f}–{100 * high:.1f})"


def lead(entry: Entry, rival: Entry) -> str:
    """By how much `entry` is ahead of a rival that it beats."""
    return ("" if rival.arrives else "at least ") + text.times(rival.seconds / entry.seconds)


def verdict(standings: Standings, entry: Entry, rival: Entry) -> str:
    match standings.versus(entry, rival):
        case "sooner":
            return f"{lead(entry, rival)} sooner"
        case "later":
            return f"{lead(rival, entry)} later"
        case other:
            return other


def time_to_target(entry: Entry) -> str:
    if not entry.attempts:
        return "search cut short"
    if entry.arrives:
        return text.seconds(entry.seconds)
    if all(run.outcome != "not reached" for run in entry.attempts):
        return "diverged"
    return f"not reached in {text.seconds(entry.seconds)}"


def caveat(entry: Entry) -> str:
    """What qualifies an entry's time, if anything does."""
    notes = []
    if entry.arrivals and not entry.reliable:
        failures = sorted({run.outcome for run in entry.attempts} - {"reached"})
        missed = len(entry.attempts) - len(entry.arrivals)
        notes.append(f"{' or '.join(failures)} on {missed} of {len(entry.attempts)} seeds")
    if entry.attempts and entry.method.search != "bracketed":
        notes.append("step search unfinished")
    return "; ".join(notes)


def setting(entry: Entry) -> str:
    """A recommended step, with the warning that it deserves: the best is often near a cliff."""
    step = entry.method.step or 0
    trials = entry.method.trials
    cliffs = [trial.step for trial in trials if trial.outcome == "diverged" and trial.step > step]
    notes = "; ".join(
        filter(None, [f"{min(cliffs):.2g} diverged" if cliffs else "", caveat(entry)])
    )
    return f"at step {step:.2g}" + (f" ({notes})" if notes else "")


def no_result(study: Comparison) -> str | None:
    """Why nothing can be ranked, if that is so."""
    target, name = study.target, model(study.task)
    if target.accuracy is None:
        return (
            f"{name} did not clearly beat guessing the commonest class ({target.ceiling:.1%} "
            f"against {target.guess:.1%} on {study.task.validation_rows:,} validation rows), so "
            "there is no target to race to"
        )
    if target.accuracy <= target.guess:
        return (
            f"the target, {target.accuracy:.1%}, asks no more of {name} than guessing the "
            f"commonest class ({target.guess:.1%}), so the times show no learning"
        )
    if not any(Standings(study.methods, form).fastest for form in FORMS):
        return (
            f"no method tried took {name} to {target.accuracy:.1%} within its budget (pilot runs "
            f"got to {target.ceiling:.1%})"
        )
    return None


def sentence(phrase: str) -> str:
    return f"{phrase[0].upper()}{phrase[1:]}."


def no_advice(study: Comparison) -> str:
    if study.target.accuracy is None:
        return "better features or more rows matter here, not the optimizer"
    if study.target.accuracy <= study.target.guess:
        return "raise the target"
    return "lower the target, or give it a larger budget with the full profile"
