"""Can SGD reach GD's accuracy in less time?"""

from typing import Any

from hotkernels.results import Run
from hotkernels.results.tradeoffs import Comparison, SgdVsGd

from .. import text
from ..analysis.time_to_target import Standings, clearly_above
from ..tradeoffs import fair_figures, words
from . import Section

ORDER = 50


def build(run: Run) -> Section | None:
    if "sgd_vs_gd" not in run.studies:
        return None
    studies = SgdVsGd.model_validate(run.studies["sgd_vs_gd"]).comparisons
    context = {
        "parts": [_part(study) for study in studies],
        "advice": [advice(study) for study in studies],
        "quick": run.profile == "quick",
        "words": words,
    }
    title = "Can SGD reach GD's accuracy in less time?"
    return Section(title, context, [answer(study) for study in studies])


def _part(study: Comparison) -> dict[str, Any]:
    by_form = {form: Standings(study.methods, form) for form in words.FORMS}
    pictures = {}
    if any(method.attempts for method in study.methods):
        pictures = {
            "accuracy": fair_figures.curves(study, by_form, "accuracy"),
            "loss": fair_figures.curves(study, by_form, "loss"),
            "time": fair_figures.time_to_target(study, by_form),
            "grid": fair_figures.step_grid(study.methods),
        }
    return {
        "study": study,
        "answer": answer(study),
        "textbook": textbook_reading(study),
        "by_form": by_form,
        "pictures": pictures,
    }


def answer(study: Comparison) -> str:
    if reason := words.no_result(study):
        return words.sentence(f"SGD against GD: {reason}")
    standings, task = Standings(study.methods, "numba"), study.task
    *others, gd = standings.entries
    goal = f"{words.model(task)} to {study.target.accuracy:.1%}"
    # The quickest of those that beat GD, or failing that the quickest of all.
    sgd = min(
        (entry for entry in others if entry.arrives),
        key=lambda entry: (standings.versus(entry, gd) != "sooner", entry.seconds),
        default=None,
    )
    if sgd is None:
        who = "GD did" if gd.arrives else "nor did GD"
        return f"In Numba, SGD did not take {goal} within its budget; {who}."
    name = words.method(sgd.size, task) if sgd.size == 1 else f"SGD in batches of {sgd.size}"
    relation = {
        "tie": "a tie with GD",
        "unsettled": "but the comparison with GD is unsettled",
    }.get(standings.versus(sgd, gd), f"{words.verdict(standings, sgd, gd)} than GD")
    return (
        f"With tuned steps in Numba, {name} took {goal} in {text.seconds(sgd.seconds)}, "
        f"{relation} ({words.time_to_target(gd)})."
    )


def textbook_reading(study: Comparison) -> str:
    single, gd = study.textbook.runs[0], study.textbook.runs[-1]
    ours, theirs, rows = single.test.accuracy, gd.test.accuracy, study.task.test_rows
    if clearly_above(theirs, ours, rows):
        quality = f"is {100 * (theirs - ours):.0f} points less accurate"
    elif clearly_above(ours, theirs, rows):
        quality = f"is {100 * (ours - theirs):.0f} points more accurate"
    else:
        quality = "its accuracy cannot be told from GD's"
    ratio = gd.seconds / single.seconds
    speed = f"{text.times(ratio)} quicker" if ratio >= 1 else f"{text.times(1 / ratio)} slower"
    return (
        f"Single-sample SGD is {speed} and {quality}. But equal updates are unequal work: it has "
        f"seen {words.count(single.updates, 'row')}, and GD {gd.updates * gd.batch_size:,}."
    )


def advice(study: Comparison) -> str:
    opening = f"For {words.model(study.task)}"
    if words.no_result(study):
        return f"{opening}, none: {words.no_advice(study)}."
    choices = []
    for form, label in words.FORMS.items():
        standings = Standings(study.methods, form)
        if not (choice := standings.choice):
            choices.append(f"in {label} nothing reached the target")
            continue
        notes = [f"in {label} use {words.method(choice.size, study.task)} {words.setting(choice)}"]
        others = [entry for entry in standings.entries if entry is not choice]
        for verdict, relation in (("tie", "tied with"), ("unsettled", "unsettled against")):
            sizes = [entry.size for entry in others if standings.versus(entry, choice) == verdict]
            if names := [words.method(size, study.task) for size in sizes]:
                notes.append(f"{relation} {words.listing(names)}")
        choices.append(", ".join(notes))
    return f"{opening}: {'; '.join(choices)}."
