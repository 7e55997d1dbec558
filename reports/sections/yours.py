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
    """Each of a user's columns against the baseline, the Numba form and their column before it."""
    cases, ours = eligibility.ranked(kernel), speed.with_role(kernel, "fast")
    fixed = speed.with_role(kernel, "baseline", "fast") if ours else [kernel.baseline]
    place = "" if kernel.name == kernel.baseline else f"On {kernel.name}, "
    previous, sentences = list[str](), []
    for name in speed.with_role(kernel, "user") if ours else kernel.labels:
        parts = [
            wording.compared_with(speed.overall(duels), kernel.labels[rival])
            for rival in dict.fromkeys(fixed + previous)
            if rival != name and (duels := speed.duels(cases, name, [rival]))
        ]
        if parts:
            sentences.append(f"{place}{kernel.labels[name]} is {wording.listing(parts)}.")
        previous = [name]
    return sentences
