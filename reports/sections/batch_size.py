"""Which batch size?"""

from hotkernels.results import Run
from hotkernels.results.tradeoffs import Comparison, merit

from .. import text
from ..analysis import critical_batch
from ..analysis.critical_batch import CriticalBatch
from ..analysis.time_to_target import Entry, Standings, clearly_better
from ..tradeoffs import fair_figures, textbook_figures, words
from . import Section

ORDER = 51


def build(run: Run) -> Section | None:
    if "batch_size" not in run.studies:
        return None
    study = Comparison.model_validate(run.studies["batch_size"])
    by_form = {form: Standings(study.methods, form) for form in words.FORMS}
    fit = fit_of(by_form["numba"])
    pictures = {
        "epoch_score": textbook_figures.score(study),
        "epoch_seconds": textbook_figures.seconds(study),
    }
    if study.task.metric != "log-loss":
        pictures["epoch_loss"] = textbook_figures.loss(study)
    if any(method.attempts for method in study.methods):
        pictures |= {
            "time": fair_figures.time_to_target(study, by_form),
            "updates": fair_figures.updates_to_target(by_form["numba"], fit),
            "throughput": fair_figures.throughput(study, by_form),
            "frontier": fair_figures.speed_and_score(study, by_form["numba"]),
            "grid": fair_figures.step_grid(study.methods),
        }
    context = {
        "study": study,
        "by_form": by_form,
        "pictures": pictures,
        "answer": answer(study),
        "textbook": textbook_reading(study),
        "why": textbook_explanation(study),
        "critical": critical_reading(fit),
        "quick": run.profile == "quick",
        "advised": "advice" in run.studies,
        "words": words,
    }
    return Section("Which batch size?", context, [answer(study)])


def fit_of(standings: Standings) -> CriticalBatch | None:
    """Only sizes whose step is fully tuned, and that reach the target, say what a size needs."""
    usable = [e for e in standings.entries if e.arrives and e.method.search == "bracketed"]
    return critical_batch.fit([e.size for e in usable], [e.updates for e in usable])


def answer(study: Comparison) -> str:
    standings = Standings(study.methods, "numba")
    best, leaders = standings.fastest, standings.leaders
    if (reason := words.no_result(study)) or best is None:
        return f"Batch size: {reason or 'in Numba, none reached the target on most seeds'}."
    ends = {"batch 1": standings.entries[0], "GD": standings.entries[-1]}
    beaten = [
        f"{words.lead(best, rival)} sooner than {name}"
        for name, rival in ends.items()
        if standings.versus(best, rival) == "sooner"
    ]
    unsettled = [e for e in standings.entries if standings.versus(e, best) == "unsettled"]
    tie = f" (a tie: {words.resolution(standings, best, leaders)})" if len(leaders) > 1 else ""
    who = words.method(best.size, study.task)
    at = f" for {who}" * (len(leaders) > 1)
    caveat = words.caveat(best)
    return (
        f"With tuned steps, {_batches(leaders, standings) if at else who} took "
        f"{words.model(study.task)} to {words.goal(study)} soonest{tie}: "
        f"{text.seconds(best.seconds)}{at} in Numba{caveat and f' ({caveat})'}"
        + (f", {words.listing(beaten)}." if beaten else ".")
        + (f" The result for {_batches(unsettled, standings)} is unsettled." if unsettled else "")
    )


def textbook_reading(study: Comparison) -> str:
    runs = [run for run in study.textbook.runs if run.trainer == "sklearn"]
    task, metric = study.task, study.task.metric
    worst, *_, best = sorted(runs, key=lambda run: merit(metric, run.test.of(metric)))
    slowest = max(runs, key=lambda run: run.seconds)
    speed = f"batch {slowest.batch_size:,} is the slowest"
    if not clearly_better(best.test, worst.test, task):
        return f"With MLPClassifier, no batch size clearly scores best, and {speed}."
    return (
        f"With MLPClassifier, batch {best.batch_size:,} looks best ("
        f"{words.named_value(best.test.of(metric) or 0, task)}, against "
        f"{words.value(worst.test.of(metric) or 0, task)} at batch {worst.batch_size:,}) and "
        f"{'is the slowest' if best is slowest else speed}."
    )


def textbook_explanation(study: Comparison) -> str:
    runs = study.textbook.runs
    ours, theirs = ([run for run in runs if run.trainer == name] for name in ("numba", "sklearn"))
    single, whole = ours[0], ours[-1]
    each = {
        run.trainer: text.seconds(run.seconds / run.updates) for run in runs if run.batch_size == 1
    }
    gap = max(abs(a.test.accuracy - b.test.accuracy) for a, b in zip(ours, theirs, strict=True))
    return (
        f"An epoch makes {single.updates:,} updates at batch 1 and {whole.updates:,} at batch "
        f"{whole.batch_size:,}. With one small step for all, that sets how far the weights can "
        "move, so the scores compare numbers of updates and not batch sizes. Each update also "
        f"has a fixed cost. One on a single row takes {each['numba']} in Numba, "
        f"{each['vectorized']} in NumPy and {each['sklearn']} in MLPClassifier, while a row of the "
        f"largest batch takes {text.seconds(whole.seconds / whole.batch_size)} in Numba. Our "
        "accuracies "
        + (f"are within {100 * gap:.2g} points of" if gap else "equal")
        + " MLPClassifier's at every size."
    )


def critical_reading(fit: CriticalBatch | None) -> str:
    if fit is None:
        return "Too few batch sizes reached the target to fit updates(B) = S + E/B."
    if fit.misfit > critical_batch.WORST_MISFIT:
        return (
            f"The curve updates(B) = S + E/B misses a batch size by {text.times(fit.misfit)}, so "
            "it gives no critical batch size for this data."
        )
    if not fit.located:
        return (
            "The fit of updates(B) = S + E/B does not place the critical batch size E/S within "
            "the sizes that reached the target, so it says nothing firm about a parallel machine."
        )
    return (
        f"The fit updates(B) = S + E/B gives S = {fit.least_updates:,.0f} updates, the fewest at "
        f"any batch size, and E = {fit.least_examples:,.0f} examples, the fewest in all. The "
        f"critical batch size E/S is {fit.size:,.0f} (95% interval {fit.low:,.0f}–{fit.high:,.0f})."
        " On a massively parallel machine, where an update costs about the same at any batch size, "
        f"time follows updates: by the fit, that size finishes {text.times((1 + fit.size) / 2)} "
        "sooner than batch 1, and no larger batch gains more than another 2×."
    )


def _batches(entries: list[Entry], standings: Standings) -> str:
    sizes = [f"{entry.size:,}" for entry in entries]
    if len(sizes) == 1:
        return f"batch {sizes[0]}"
    span = standings.entries.index(entries[-1]) - standings.entries.index(entries[0]) + 1
    unbroken = span == len(sizes) > 2
    return f"batches {sizes[0]} to {sizes[-1]}" if unbroken else f"batches {words.listing(sizes)}"
