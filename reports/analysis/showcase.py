"""The one-line finding of each showcase entry, drawn from its measurements."""

import math
from collections.abc import Sequence

from hotkernels.results import showcase as record

from ..text import percent
from ..wording import listing

ALIKE = 0.03  # accuracies this close are called alike


def points(difference: float) -> str:
    """A difference of accuracies in percentage points."""
    return f"{abs(difference) * 100:.1f} points"


def error(value: float) -> str:
    return f"{value:.3g}"


def matches(row: record.Published) -> bool:
    return round(row.ours, row.decimals) == row.published


def binary(entry: record.Binary) -> str:
    gaps = {p.logistic.data: p.logistic.ours.test - p.perceptron.ours.test for p in entry.pairs}
    alike = [p for p in entry.pairs if abs(gaps[p.logistic.data]) <= ALIKE]
    sentences = [
        f"On the {data}, the {'logistic' if gap > 0 else 'perceptron'} loss leads by {points(gap)}."
        for data, gap in gaps.items()
        if abs(gap) > ALIKE
    ]
    if alike:
        names = [pair.logistic.data for pair in alike]
        sentences.insert(
            0,
            f"The two losses come out alike on the {listing(names)}, within "
            f"{points(max(abs(gaps[name]) for name in names))} of test accuracy: each finds one "
            f"flat boundary, and the two lie within {math.ceil(max(p.angle for p in alike))}° of "
            "parallel.",
        )
    return " ".join(sentences)


def softmax(entry: record.Softmax) -> str:
    scores = (
        f"{percent(pair.gd.ours.test)} against {percent(pair.sgd.ours.test)} on {pair.gd.data}"
        for pair in entry.pairs
    )
    ahead = sum(pair.gd.ours.test > pair.sgd.ours.test for pair in entry.pairs)
    return (
        f"GD has higher test accuracy than single-sample SGD on {ahead} of {len(entry.pairs)} "
        f"sets: {listing(scores)}."
    )


def trig(entry: record.Trig) -> str:
    first, last = entry.fits[0], entry.fits[-1]
    return (
        f"Cross-validation chooses k = {entry.ours.k}, with a test error of "
        f"{error(entry.ours.test_error)}; k = {first.k} has {error(first.test_error)}, and "
        f"k = {last.k} has {error(last.test_error)} with a training error of "
        f"{error(last.train_error)}."
    )


def clusters(entry: record.Clusters) -> str:
    ranked = sorted(entry.fits, key=lambda row: -row.ours.test)
    scores = (f"{percent(row.ours.test)} for {row.method}" for row in ranked)
    return (
        f"Test accuracy is {listing(scores)}; from scikit-learn's own parameters, our kernels "
        f"give {_closeness(entry.loaded, 'its')}."
    )


def hidden_layer(entry: record.HiddenLayer) -> str:
    units, epochs = entry.by_units.rows, entry.by_epochs.rows
    seeds = [row.ours.test for row in entry.by_seed.rows]
    return (
        f"Test accuracy goes from {_span(units[0], units[-1], 'with')} and from "
        f"{_span(epochs[0], epochs[-1], 'after')}; the seed moves it by "
        f"{points(max(seeds) - min(seeds))}."
    )


def forward_passes(entry: record.HiddenLayer) -> str:
    rows = [*entry.by_units.rows, *entry.by_epochs.rows, *entry.by_seed.rows, entry.course]
    gap = max(abs((r.ours.cross_entropy or 0) - (r.theirs.cross_entropy or 0)) for r in rows)
    accuracy = _closeness(rows, "MLPClassifier's")
    return (
        f"On all {len(rows)} networks below, our forward pass gives {accuracy}, and the two cross "
        f"entropies differ by at most {gap:.1g}."
    )


def deep(entry: record.Deep) -> str:
    gd, sgd = entry.gd.result, entry.sgd.result
    accuracy = _closeness([gd, sgd], "MLPClassifier's")
    return (
        f"Test accuracy is {percent(gd.ours.test)} after {gd.method} and {percent(sgd.ours.test)} "
        f"after {sgd.method}; from the same start, our training gives {accuracy}."
    )


def published(rows: Sequence[record.Published]) -> str:
    matched = sum(map(matches, rows))
    if matched == len(rows):
        return f"The models match all {matched} published accuracies tried here, to the last digit."
    return f"The models miss {len(rows) - matched} of {len(rows)} published accuracies tried here."


def _closeness(rows: Sequence[record.Comparison], whose: str) -> str:
    gap = max(abs(row.ours.test - row.theirs.test) for row in rows)
    return (
        f"{whose} accuracy to within {gap * 100:.2g} points" if gap else f"exactly {whose} accuracy"
    )


def _span(first: record.Comparison, last: record.Comparison, word: str) -> str:
    return " to ".join(f"{percent(row.ours.test)} {word} {row.method}" for row in (first, last))
