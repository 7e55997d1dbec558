"""How should I train it?"""

from hotkernels.results import Run
from hotkernels.results.advice import Advice, Name

from .. import terminal, text
from ..analysis import recipe
from ..analysis.time_to_target import Z
from ..tradeoffs import words
from . import Section

ORDER = 49
LABELS: frozendict[Name, str] = frozendict(
    {
        "recipe": "The recipe",
        "twin": "The recipe in MLPClassifier",
        "ours": "Our defaults",
        "adam": "MLPClassifier's defaults",
    }
)
DEFAULTS: tuple[Name, ...] = ("ours", "adam")
NOTABLY = 1.25  # times closer than this are not compared


def build(run: Run) -> Section | None:
    if "advice" not in run.studies:
        return None
    advice = Advice.model_validate(run.studies["advice"])
    context = {
        "advice": advice,
        "headline": headline(advice),
        "table": table(advice),
        "verdicts": verdicts(advice),
        "alone": not run.kernels and "showcase" not in run.studies,
        "quick": run.profile == "quick",
        "words": words,
    }
    leaks = advice.task.giveaways
    leak = f" Beware that {words.listing(leaks)} may give the label away." if leaks else ""
    haste = " Run the default profile before you act on it." * (run.profile == "quick")
    return Section("How should I train it?", context, [headline(advice) + leak + haste])


def as_text(advice: Advice) -> str:
    """The table, the verdicts and the code, for the terminal."""
    leaks = words.giveaways(advice.task) if advice.task.giveaways else None
    parts = [leaks, terminal.table(table(advice)), "\n".join(verdicts(advice)), advice.code]
    return "\n\n".join(filter(None, parts))


def headline(advice: Advice) -> str:
    task, chosen = advice.task, advice.recipe
    method = f"SGD in batches of {chosen.batch_size}" if chosen.batch_size else "GD"
    steps = f"{method} at step {chosen.step:g} for {words.count(chosen.epochs, 'epoch')}"
    if not advice.code:
        return (
            f"There is no recipe for {words.model(task)}: the best ones found diverged on a fresh "
            "seed or at twice their step."
        )
    ours = _result(advice, "recipe")
    if better := [name for name in DEFAULTS if recipe.is_better(advice, name)]:
        best = max(better, key=lambda name: recipe.lead(advice, name).size)
        return (
            f"{LABELS[best]} are better here, so use them: {_result(advice, best)}. The best "
            f"recipe found for {words.model(task)}, {steps}, gave {ours}."
        )
    if not recipe.beats_guessing(advice):
        return (
            f"The best recipe found for {words.model(task)}, {steps}, gave {ours}. But "
            f"{task.test_rows:,} test rows show no clear gain over guessing "
            f"({words.value(advice.guess, task)})."
        )
    return (
        f"Train {words.model(task)} by {steps}: {ours}, against {_result(advice, 'adam')} "
        f"with {LABELS['adam']}."
    )


def table(advice: Advice) -> list[list[str]]:
    task = advice.task
    rows = [["Training", f"Test {words.METRICS[task.metric]}", "Time", "Seeds"]]
    for name, contender in advice.contenders.items():
        score, margin = recipe.score(contender), words.difference(Z * contender.error, task)
        shown = "diverged"
        if score is not None:
            shown = f"{words.value(score, task)} ± {margin.removesuffix(' points')}"
        seconds = text.seconds(recipe.seconds(contender))
        rows.append([LABELS[name], shown, seconds, str(len(contender.fits))])
    return rows


def verdicts(advice: Advice) -> list[str]:
    if not advice.code:
        return []
    lines = [_against(advice, name) for name in DEFAULTS]
    if (twin := recipe.lead(advice, "twin")).verdict == "worse":
        gap = words.difference(twin.size, advice.task)
        lines.append(f"In MLPClassifier, which starts elsewhere, the recipe is worse by {gap}.")
    ends = {"ours": "NeuralNetwork", "adam": "MLPClassifier"}
    for name in DEFAULTS:
        if recipe.is_better(advice, name):
            units = advice.adam_activation if name == "adam" else advice.task.activation
            call = f"{ends[name]}({tuple(advice.task.widths[1:-1])}, activation={units!r})"
            lines.append(f"For the better score, end the pipeline in {call}.")
    if advice.capped:
        lines.append("The recipe has the most epochs that this profile tries: more may do better.")
    doubled = [fit.score or 0 for fit in advice.contenders["recipe"].doubled]
    score = words.value(sum(doubled) / len(doubled), advice.task)
    return [
        *lines,
        f"The recipe diverged on no seed, nor at twice its step, where it gave {score}.",
    ]


def _against(advice: Advice, name: Name) -> str:
    task, lead, ratio = advice.task, recipe.lead(advice, name), recipe.time_ratio(advice, name)
    if recipe.score(advice.contenders[name]) is None:
        return f"{LABELS[name]} diverged."
    gap, margin = (words.difference(size, task) for size in lead)
    side = "better" if lead.size > 0 else "worse"
    quality = f"{side} than the recipe by {gap}"
    if gap == words.difference(0, task):
        quality = "the same as the recipe"
    elif lead.verdict == "level":
        quality = f"{side} by {gap}, which is within the noise ({margin})"
    speed = "take about as long"
    if max(ratio, 1 / ratio) > NOTABLY:
        speed = f"are {text.times(max(ratio, 1 / ratio))} {'slower' if ratio > 1 else 'faster'}"
    return f"{LABELS[name]} score {quality}, and {speed}."


def _result(advice: Advice, name: Name) -> str:
    contender = advice.contenders[name]
    if (score := recipe.score(contender)) is None:
        return "divergence"
    return f"{words.named_value(score, advice.task)} in {text.seconds(recipe.seconds(contender))}"
