"""The recipe against MLPClassifier's defaults, on the digits and on each table given.

    python -m hotkernels.bench.studies.recipe.against_adam [TABLE[=LABEL_COLUMN] ...]

The goal is to be no worse beyond the noise of the split, in a tenth of the time.
"""

import sys

lazy from hotkernels.reports import terminal, text
lazy from hotkernels.reports.analysis import recipe
lazy from hotkernels.reports.tradeoffs import words

from hotkernels.timing import conditions

from .. import StudyOptions
from ..advice import advise

GOAL = 10
HEADER = (
    "data",
    "metric",
    "batch, step, epochs",
    "recipe",
    "Adam",
    "noise",
    "time",
    "Adam's",
    "goal",
)


def row(source: str) -> list[str]:
    path, _, label = source.partition("=")
    advice = advise(StudyOptions(data=path or None, label_column=label or None, advising=True))
    task, chosen, lead = advice.task, advice.recipe, recipe.lead(advice, "adam")
    both = advice.contenders["recipe"], advice.contenders["adam"]
    ratio = recipe.time_ratio(advice, "adam")
    met = advice.code and lead.verdict != "better" and ratio >= GOAL
    return [
        task.data,
        task.metric,
        f"{chosen.batch_size or 'GD'}, {chosen.step:g}, {chosen.epochs}",
        *(words.value(recipe.score(each) or float("nan"), task) for each in both),
        words.difference(lead.margin, task),
        *(text.seconds(recipe.seconds(each)) for each in both),
        f"{'met' if met else 'MISSED'} ({text.times(ratio)})",
    ]


if __name__ == "__main__":
    with conditions.limited_to(1):
        print(terminal.table([list(HEADER), *map(row, ["", *sys.argv[1:]])]))
