"""Text that is data rather than an option, as a sequence of words or letters."""

import re

import numpy as np

from hotkernels.agreement.arguments import contents
from hotkernels.kernel import Arguments

# Digits, brackets and the like suggest a format, which another order of the parts would break.
_PROSE = re.compile(r"(?:[^\W\d_]|[\s'’]|[.,;!?](?:\s|$))+")


def places(arguments: Arguments) -> list[int]:
    """Of several words, or of the first argument if nothing else could be the data."""
    arrays, numbers = contents(arguments)
    alone = not arrays and not any(isinstance(number, float) for number in numbers)
    return [
        place
        for place, value in enumerate(arguments)
        if type(value) is str and len(value) > 1 and (" " in value or (alone and place == 0))
    ]


def is_prose(text: str) -> bool:
    return bool(_PROSE.fullmatch(text))


def parts(text: str) -> list[str]:
    return text.split(" ") if " " in text else list(text)


def redrawn(arguments: Arguments, place: int, length: int, seed: int) -> Arguments:
    """With `length` of its own parts, as has any other text that was as long. Sorted stays so."""
    rng = np.random.default_rng(seed)

    def draw(text: str) -> str:
        old = parts(text)
        new = [old[i % len(old)] for i in rng.permutation(max(length, len(old)))[:length]]
        return (" " * (" " in text)).join(sorted(new) if old == sorted(old) else new)

    count = len(parts(arguments[place]))
    return tuple(draw(a) if type(a) is str and len(parts(a)) == count else a for a in arguments)
