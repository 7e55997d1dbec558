"""Which of two results that agree is nearer the truth."""

import numpy as np

from hotkernels.agreement.expectation import Ask, Expectation, distance
from hotkernels.agreement.tolerance import Leaves, precision

VISIBLE = 16  # eps between the two, from which it is worth saying
CLEARLY = 4  # times nearer


@np.errstate(all="ignore")
def accuracy_note(expectation: Expectation, rewrite: Ask) -> str | None:
    """The truth is what either side gives in a higher precision, if one of them has any."""
    floats = {path: a for path, a in expectation.numbers.items() if a.dtype.kind in "fc"}
    ours = expectation.answer(expectation.arguments, rewrite)

    def gap(a: Leaves, b: Leaves) -> float:
        shares = (distance(a[path], b[path]) / expectation.size(path) for path in floats)
        return max((float(np.nanmax(share, initial=0)) for share in shares), default=0)

    if not ours or gap(ours, floats) < VISIBLE * expectation.eps:
        return None
    for ask in (None, rewrite):
        truth = expectation.in_other_precision(ask)
        if truth and precision(*truth.values()) < expectation.eps:
            its, theirs = gap(ours, truth), gap(floats, truth)
            if max(its, theirs) < CLEARLY * min(its, theirs):
                return None
            return (
                f"{'It' if its < theirs else 'The reference'} is nearer the truth: against a "
                f"higher precision it is off by {its:.1g}, and the reference by {theirs:.1g}."
            )
    return None
