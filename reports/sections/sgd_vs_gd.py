"""Can SGD reach GD's accuracy in less time?"""

from typing import Any

from hotkernels.results import Run
from hotkernels.results.tradeoffs import Comparison, SgdVsGd

from .. import text
from ..analysis.time_to_target import Standings, clearly_better
from ..tradeoffs import fair_figures, words
from . import Section

ORDER = 50


def build(run: Run) -> Section | None:
    if "sgd_vs_gd" not in run.studies:
        return None
    studies = SgdVsGd.model_validate(run.studies["sgd_vs_gd"]).comparisons
    context = {
        "parts": [_part(study) for study in studies],
        "quick": run.profile == "quick",
        "advised": "advice" in run.studies,
        "words": words,
    }
    title = "Can SGD reach GD's accuracy in less time?"
    return Section(title, context, [answer(study) for study in studies])


def _part(study: Comparison) -> dict[str, Any]:
    by_form = {form: Standings(study.methods, form) for form in words.FORMS}
    pictures = {}
    if any(method.attempts for method in study.methods):
        pictures = {
            "score": fair_figures.curves(study, by_form, study.task.metric),
            "time": fair_figures.time_to_target(study, by_form),
            "grid": fair_figures.step_grid(study.methods),
        }
        if study.task.metric != "log-loss":
            pictures["loss"] = fair_figures.curves(study, by_form, "log-loss")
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
    goal = f"{words.model(task)} to {words.goal(study)}"
    # The quickest of those that beat GD, or failing that the quickest of all.
    sgd = min(
        (entry for entry in others if entry.arrives),
        key=lambda entry: (standings.versus(entry, gd) != "sooner", entry.seconds),
        default=None,
    )
    if sgd is None:
        who = "GD did" if gd.arrives else "nor did GD"
        tried = words.listing(f"{entry.size:,}" for entry in others)
        return f"In Numba, SGD at batch {tried} did not take {goal} on most seeds; {who}."
    name = words.method(sgd.size, task) if sgd.size == 1 else f"SGD in batches of {sgd.size}"
    match standings.versus(sgd, gd):
        case "tie":
            limit = words.resolution(standings, sgd, [gd])
            relation = f"a tie with GD ({words.time_to_target(gd)}; {limit})"
        case "unsettled":
            relation = f"but the comparison with GD is unsettled ({words.time_to_target(gd)})"
        case _:
            relation = f"{words.verdict(standings, sgd, gd)} than GD ({words.time_to_target(gd)})"
    return f"With tuned steps, {name} took {goal} in {text.seconds(sgd.seconds)}, {relation}."


def textbook_reading(study: Comparison) -> str:
    single, gd = study.textbook.runs[0], study.textbook.runs[-1]
    task, name = study.task, words.METRICS[study.task.metric]
    ahead = clearly_better(single.test, gd.test, task)
    if ahead or clearly_better(gd.test, single.test, task):
        gap = (single.test.of(task.metric) or 0) - (gd.test.of(task.metric) or 0)
        quality = f"its {name} is {'better' if ahead else 'worse'} by {words.difference(gap, task)}"
    else:
        quality = f"its {name} cannot be told from GD's"
    ratio = gd.seconds / single.seconds
    speed = f"{text.times(ratio)} quicker" if ratio >= 1 else f"{text.times(1 / ratio)} slower"
    return (
        f"Single-sample SGD is {speed} and {quality}. But equal updates are unequal work: it has "
        f"seen {words.count(single.updates, 'row')}, and GD {gd.updates * gd.batch_size:,}."
    )
