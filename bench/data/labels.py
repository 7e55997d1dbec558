"""Which column of a table holds the labels, and which others could."""

import re

import numpy as np
import pandas as pd

from impls import Array

from .arrays import whole_if_possible
from .cells import is_number, number
from .checks import MOST_NUMBERED_CLASSES, why_not_labels
from .dataset import DataError, listing
from .values import as_words

FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")


def choose_label(wanted: str | None, header: list[str] | None, columns: list[int]) -> int:
    """By name, or else by number from 1; the last of `columns` if none is wanted."""
    if wanted is None:
        return columns[-1]
    name = wanted.strip()
    alike = [c for c in columns if header and header[c].casefold() == name.casefold()]
    named = [c for c in alike if header and header[c] == name] or alike
    if len(named) > 1:
        raise DataError(f"{len(named)} columns are named {wanted!r}; give the number of one")
    if named:
        return named[0]
    if wanted.isdecimal() and int(wanted) - 1 in columns:
        return int(wanted) - 1
    names = ", since there is no header"
    if header:
        names = f" or one of {listing([name for name in header if name])}"
    raise DataError(
        f"there is no column {wanted!r}; give a number from {columns[0] + 1} to "
        f"{columns[-1] + 1}{names}"
    )


def looks_like_labels(cells: pd.Series) -> bool:
    if cells.dtype.kind in "fiu" and cells.nunique() > MOST_NUMBERED_CLASSES:
        return False
    words = as_words(cells).dropna()
    return not any(map(FRACTION.fullmatch, set(words))) and not why_not_labels(words.to_numpy())


def as_labels(words: pd.Series, decimal: str) -> Array:
    """Whole numbers if every label is one, and otherwise the text as it is written."""
    codes, names = pd.factorize(words)
    # 007 is a code, which need not be class 7.
    if all(is_number(name) and not re.match(r"0\d", name) for name in names):
        values = whole_if_possible(np.array([number(name, decimal) for name in names], float))
        if values.dtype == np.int64:
            return values[codes]
    return words.to_numpy(object)
