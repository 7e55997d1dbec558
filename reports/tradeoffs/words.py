"""Phrases that both trade-off sections use."""

import statistics
from collections.abc import Iterable

from hotkernels.results.tradeoffs import Comparison, Form, Metric, Score, Task, merit

from .. import text
from ..analysis.time_to_target import Entry, Standings, interval

FORMS: dict[Form, str] = {"vectorized": "NumPy", "numba": "Numba"}
METRICS: frozendict[Metric, str] = frozendict(
    {
        "accuracy": "accuracy",
        "balanced-accuracy": "balanced accuracy",
        "auc": "AUC",
        "log-loss": "log loss",
    }
)
BLIND = 10  # a factor beyond which the width of an interval says nothing more


def listing(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def model(task: Task) -> str:
    if task.model == "softmax":
        return "softmax regression"
    return f"the {'-'.join(map(str, task.widths))} {task.activation} network"


def classes(task: Task) -> str:
    names = [group[0] if len(group) == 1 else f"{group[0]}–{group[-1]}" for group in task.groups]
    if len(names) == 2:
        return " against ".join(names)
    return f"all {len(names)} classes"


def method(size: int, task: Task) -> str:
    if size == task.train_rows:
        return "GD"
    return "single-sample SGD" if size == 1 else f"batch {size}"


def is_share(metric: Metric) -> bool:
    return metric in ("accuracy", "balanced-accuracy")


def value(number: float, task: Task) -> str:
    if is_share(task.metric):
        return f"{number:.1%}"
    return f"{number:.3f}" if task.metric == "auc" else f"{number:#.3g}"


def named_value(number: float, task: Task) -> str:
    """Such as `93.0% accuracy` or `log loss 0.0830`."""
    parts = value(number, task), METRICS[task.metric]
    return " ".join(parts if is_share(task.metric) else parts[::-1])


def difference(size: float, task: Task) -> str:
    return f"{100 * abs(size):.1f} points" if is_share(task.metric) else f"{abs(size):.2g}"


def score(measured: Score, task: Task) -> str:
    """With its interval."""
    if (number := measured.of(task.metric)) is None:
        return "diverged"
    low, high = (value(end, task).removesuffix("%") for end in interval(measured, task))
    return f"{value(number, task)} ({low}–{high})"


def goal(study: Comparison) -> str:
    return named_value(study.target.value or 0, study.task)


def resolution(standings: Standings, entry: Entry, rivals: Iterable[Entry]) -> str:
    """What a tie leaves open."""
    factor = statistics.median(standings.resolution(entry, r) for r in rivals if r is not entry)
    if factor >= BLIND:
        return f"the seeds varied so much that even a {BLIND}× difference could hide"
    return f"this run could see only differences over about {factor:.{1 + (factor < 1.2)}f}×"


def lead(entry: Entry, rival: Entry) -> str:
    """By how much `entry` is ahead of a rival that it beats."""
    if rival.arrives:
        return text.times(rival.seconds / entry.seconds)
    # A step that fails on most seeds may be a little too large, so its best seed sets the bound.
    return f"at least {text.times(min(rival.times) / entry.seconds)}"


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
    if entry.arrivals:
        return f"reached on only {len(entry.arrivals)} of {len(entry.attempts)} seeds"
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
    """A tuned step, with the warning that it deserves: the quickest is often near a cliff."""
    step = entry.method.step or 0
    trials = entry.method.trials
    cliffs = [trial.step for trial in trials if trial.outcome == "diverged" and trial.step > step]
    notes = "; ".join(
        filter(None, [f"{min(cliffs):.2g} diverged" if cliffs else "", caveat(entry)])
    )
    return f"at step {step:.2g}" + (f" ({notes})" if notes else "")


def no_result(study: Comparison) -> str | None:
    """Why nothing can be ranked, if that is so."""
    target, task, name = study.target, study.task, model(study.task)
    ceiling, guess = value(target.ceiling, task), value(target.guess, task)
    if target.value is None:
        return (
            f"in short pilot runs {name} did not clearly beat guessing ({METRICS[task.metric]} "
            f"{ceiling} against {guess}, on {task.validation_rows:,} validation rows), so there is "
            "no target to race to"
        )
    if merit(task.metric, target.value) <= merit(task.metric, target.guess):
        return (
            f"the target, {goal(study)}, asks no more of {name} than guessing ({guess}), so the "
            "times show no learning: set a harder one"
        )
    if not any(Standings(study.methods, form).fastest for form in FORMS):
        # The two studies race different sizes, so each speaks of its own alone.
        sizes = listing(f"{each.batch_size:,}" for each in study.methods)
        return (
            f"at batch sizes {sizes}, {name} did not {'hold' if target.held else 'reach'} "
            f"{goal(study)} on most fresh seeds within the budget (pilot runs got to {ceiling}): "
            "set an easier target, or use the full profile"
        )
    return None


def quickest(study: Comparison) -> list[str]:
    """For each form, the setting that got to the target first, and what is level with it."""
    lines = []
    for form, label in FORMS.items():
        standings = Standings(study.methods, form)
        if no_result(study) or not (choice := standings.choice):
            continue
        notes = [f"in {label}, {method(choice.size, study.task)} {setting(choice)}"]
        others = [entry for entry in standings.entries if entry is not choice]
        for verdict, relation in (("tie", "tied with"), ("unsettled", "unsettled against")):
            rivals = [entry for entry in others if standings.versus(entry, choice) == verdict]
            if rivals:
                notes.append(f"{relation} {listing(method(r.size, study.task) for r in rivals)}")
            if rivals and verdict == "tie":
                notes[-1] += f" ({resolution(standings, choice, rivals)})"
        lines.append(sentence(", ".join(notes)))
    return lines


def giveaways(task: Task) -> str:
    names = listing(f"{name} ({share:.1%})" for name, share in task.giveaways.items())
    return (
        f"A single column predicts the label almost perfectly: {names}. If it is known only once "
        "the label is, remove it: it flatters every score here."
    )


def sentence(phrase: str) -> str:
    return f"{phrase[0].upper()}{phrase[1:]}."
