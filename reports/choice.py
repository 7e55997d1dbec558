"""Which should I use?"""

from collections import Counter
from collections.abc import Sequence

from hotkernels.results import Case, KernelResult

from . import wording
from .analysis import speed


def fastest(kernel: KernelResult, cases: list[Case], roles: Sequence[str]) -> str:
    """Of the columns with these roles, the one that wins most ranked cases, and where it loses."""
    names = speed.with_role(kernel, *roles)
    contested = [
        case.model_copy(update={"timings": timings})
        for case in cases
        if len(timings := {n: case.timings[n] for n in names if n in case.timings}) > 1
    ]
    if not contested:
        return "nothing to compare"
    contested.sort(key=lambda case: -min(speed.seconds(case, name) for name in case.timings))
    winners = [speed.winners(case) for case in contested]
    wins = Counter(name for names in winners for name in names)
    leader = max(wins, key=lambda name: wins[name])  # of equals, the winner of the longest call
    equals = [n for n in kernel.labels if all(n in won for won in winners if leader in won)]
    exceptions: dict[str, list[Case]] = {}
    for case, won in zip(contested, winners, strict=True):
        if leader not in won:
            exceptions.setdefault(kernel.labels[won[0]], []).append(case)
    advice = " or ".join(kernel.labels[name] for name in equals)
    places = (
        f"{label} on {len(won)} inputs with N\u00a0≤\u00a0{max(case.n for case in won):,}"
        if won[1:]
        else f"{label} at {wording.size(won[0])}"
        for label, won in exceptions.items()
    )
    return f"{advice}; but {'; '.join(places)}" if exceptions else advice
