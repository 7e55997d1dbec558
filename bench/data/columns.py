"""What each column of a table is: the labels, numbers, text, or something to leave out."""

import io
import re

import numpy as np
import pandas as pd

from impls import Array

from .checks import require_finite
from .dataset import Column, DataError, Dataset, counted, listing
from .labels import as_labels, looks_like_labels
from .table import Table
from .values import as_levels, as_numbers, as_words, tidy

ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|idx|row([ _.]?names?)?|n[or]\.?|#)|.*[a-z]I[dD]")
# A number with thousands marks, a currency or a unit.
QUANTITY = re.compile(
    r"[-+−(]?[$€£¥]?\s?[-+−]?(\d{1,3}([.,'’\s]\d{3})+|\d+)([.,]\d+)?(\s?[%$€£)]|\s[^\W\d]{1,3})?"
)
FEW_LEVELS = 12
LEAST_LEVEL_ROWS = 5


def from_table(name: str, table: Table, label_column: str | None) -> Dataset:
    columns, label = _columns(table), table.label
    words = as_words(table.cells[label]).dropna()
    rows = table.cells.loc[words.index]
    notes = [
        f"The labels are in {columns[label]}.",
        f"The data starts in row {table.cells.index[0]}.",
    ]
    if len(unlabelled := table.cells[label].drop(words.index)):
        marks = listing(sorted(set(map(tidy, unlabelled.dropna())) - {""}))
        notes.append(
            f"Left out {counted(len(unlabelled), 'row')} without a label{marks and f' ({marks})'}."
        )

    features: dict[Column, Array] = {}
    for c in table.cells:
        if c != label:
            found = _feature(rows[c], columns[c], table, is_first=c == table.cells.columns[0])
            if isinstance(found, str):
                notes.append(f"Left out {columns[c]}, which {found}.")
            else:
                features[columns[c]._replace(is_text=found.dtype == object)] = found
    if len(rows) and not features:
        raise DataError(f"it has no column of features. {' '.join(notes)}")

    could = [c for c in table.cells if c != label and looks_like_labels(table.cells[c])]
    names = listing([columns[c].key if table.header else c + 1 for c in could])
    others = names and f"With --label-column, they could be in {names}."
    if others and label_column is None:
        notes.insert(1, others)
    X = np.stack(list(features.values()), axis=1) if features else np.empty((0, 0))
    labels = as_labels(words, table.decimal)
    return Dataset(name, X, labels, 0, tuple(notes), tuple(features), str(columns[label]), others)


def _columns(table: Table) -> list[Column]:
    """pandas numbers the columns if there is no header, and renames empty and repeated names."""
    if table.header is None:
        return [Column(c) for c in range(table.cells.columns[-1] + 1)]
    line = pd.DataFrame([table.header]).to_csv(header=False, index=False)
    return [Column(key) for key in pd.read_csv(io.StringIO(line))]


def _feature(cells: pd.Series, column: Column, table: Table, is_first: bool) -> Array | str:
    """Floats for numbers, objects for text, or why the column is left out."""
    numbers, is_word = as_numbers(cells, table.decimal)
    name = table.header[cells.name] if table.header else None
    if np.isnan(numbers).all() and not is_word.any():
        return "is empty"
    if _is_index(cells, numbers, name, is_first):
        return "only identifies the rows"
    if is_word.any() or cells.dtype == "category":
        words = as_words(cells)
        if cells.dtype != "category":
            _refuse_stray_words(words, is_word, column, table.decimal)
        if 2 * words.nunique() > words.count():
            return "holds free text, dates or identifiers: most of its cells differ"
        return as_levels(cells).to_numpy(object)
    require_finite(
        np.where(np.isnan(numbers), 0, numbers)[:, None],
        lambda row, _: f"row {cells.index[row]}, {column}",
    )
    return numbers


def _is_index(cells: pd.Series, numbers: Array, name: str | None, is_first: bool) -> bool:
    """Row numbers and IDs are no features: in a table sorted by class they give the label away."""
    if (numbers > np.floor(numbers)).any():
        return False
    if name is not None and ((is_first and not name) or name.startswith("Unnamed: 0")):
        return True
    if name and ID_NAME.fullmatch(name):
        return cells.is_unique
    # Rows without a label are gone, so a count may skip as the row numbers do.
    steps = np.diff(numbers)
    counts = ((steps >= 1) & (steps <= np.diff(cells.index))).all()
    return bool(is_first and counts and 0 <= numbers[0] <= cells.index[0])


def _refuse_stray_words(words: pd.Series, is_word: Array, column: Column, decimal: str) -> None:
    """Words among numbers are mistakes, unless they are grades such as 3+, or codes."""
    strays = words[is_word]
    counts = strays.value_counts()
    if words.nunique() <= FEW_LEVELS and counts.min() >= LEAST_LEVEL_ROWS:
        return
    quantities = int(counts[[bool(QUANTITY.fullmatch(word)) for word in counts.index]].sum())
    others = len(strays) - quantities
    are_codes = len(counts) > 2 * FEW_LEVELS and others > words.count() / 10
    if are_codes or 2 * others > words.count():
        return
    row, word = strays.index[0], strays.iloc[0]
    advice = "correct it, or write ? or NA for a gap"
    if QUANTITY.fullmatch(word):
        advice = f"write it with {decimal!r} as the decimal mark, without units or thousands marks"
    raise DataError(f"row {row}, {column}: {word[:40]!r} is not a number; {advice}")
