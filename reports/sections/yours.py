"""What the run says of a user's own code."""

from hotkernels.results import KernelResult, Run

from .. import wording
from ..analysis import eligibility, speed
from . import Section

ORDER = 12
IN_HEADLINE = 4  # sentences


def build(run: Run) -> Section | None:
    if not (sentences := [each for kernel in run.kernels for each in _sentences(kernel)]):
        return None
    first, rest = sentences[:IN_HEADLINE], sentences[IN_HEADLINE:]
    more = f" The page has {len(rest)} more." if rest else ""
    return Section("Your code", {"first": first, "rest": rest}, [" ".join(first) + more])


def _sentences(kernel: KernelResult) -> list[str]:
    """Each of a user's columns against the baseline, the Numba form and their earlier columns."""
    cases, ours = eligibility.ranked(kernel), speed.with_role(kernel, "fast")
    rivals, sentences = speed.with_role(kernel, "baseline", "fast") if ours else [], []
    for name in speed.with_role(kernel, "user") if ours else kernel.labels:
        parts = [
            wording.compared_with(speed.overall(duels), kernel.labels[rival])
            for rival in rivals
            if (duels := speed.duels(cases, name, [rival]))
        ]
        if parts:
            sentences.append(
                f"On {kernel.name}, {kernel.labels[name]} is {wording.listing(parts)}."
            )
        rivals.append(name)
    return sentences
