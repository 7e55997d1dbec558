"""A column's cells as words or as numbers, alike for the studies and for a user's pipeline."""

import unicodedata

import numpy as np
import pandas as pd

from impls import Array

from . import cells


def tidy(cell: object) -> str:
    text = cell.decode() if isinstance(cell, bytes) else str(cell)
    return unicodedata.normalize("NFC", text.strip())


def as_words(column: pd.Series) -> pd.Series:
    """Without padding, and with NaN for every kind of gap."""
    codes, distinct = pd.factorize(column)  # a gap's code is -1
    words = [np.nan if cells.is_missing(word) else word for word in map(tidy, distinct)]
    return pd.Series(np.array([*words, np.nan], object)[codes], column.index, dtype=object)


def as_levels(column: pd.Series) -> pd.Series:
    """A text feature, where Male, MALE and male. are one level, but the codes a and A are two."""

    def level(word: str) -> str:
        return unicodedata.normalize("NFKC", word).casefold().rstrip(".") if len(word) > 2 else word

    words = as_words(column)
    return words.map({word: level(word) for word in words.dropna().unique()}).astype(object)


def as_numbers(column: pd.Series, decimal: str = ".") -> tuple[Array, Array]:
    """The values, with NaN for gaps and words, and which cells are words."""
    if column.dtype.kind in "fiub":
        return column.to_numpy(np.float64, na_value=np.nan), np.zeros(len(column), bool)
    codes, distinct = pd.factorize(column)
    values = [*(cells.number(tidy(cell), decimal) for cell in distinct), np.nan]
    return np.array(values, np.float64)[codes], np.array([v is None for v in values])[codes]
