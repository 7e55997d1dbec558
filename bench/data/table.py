"""CSV and TSV tables. Messages count rows and columns from 1, as a spreadsheet does."""

import io
import re
import unicodedata
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from impls import Array

from . import cells
from .arrays import whole_if_possible
from .checks import require_classes, require_finite, require_size
from .dataset import DataError, Dataset
from .files import read_bytes
from .layout import Layout, find_layout

ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|idx|row|n[or]\.?|#)|.*[a-z]I[dD]")


def read_table(path: Path, label_column: str | None) -> Dataset:
    text = _text(path)
    layout = find_layout(text, label_column)
    require_size(text.count(layout.separator))
    decimal = cells.decimal_mark(text, layout.separator)
    frame = _parse(text, layout, decimal)

    others = [c for c in layout.columns if c != layout.label]
    indexes = [c for c in others if _is_index(frame[c], layout)]
    features = [c for c in others if c not in indexes]
    if not features:
        raise DataError("it has no column of features beside the labels and row numbers")
    X = np.stack([_numbers(frame[c], layout, decimal) for c in features], axis=1)
    require_finite(X, lambda row, at: _place(frame[features[at]], row, layout))

    notes = (
        f"The labels are in {layout.name(layout.label)}.",
        f"The data starts in row {frame.index[0]}.",
        *(f"Left out {layout.name(c)}, which only identifies the rows." for c in indexes),
    )
    dataset = Dataset(path.name, X, _labels(frame[layout.label], layout, decimal), notes=notes)
    require_classes(dataset, lambda row: _place(frame[layout.label], row, layout))
    return dataset


def _text(path: Path) -> str:
    advice = "save it as CSV UTF-8, or give an .npz file or a folder of IDX files"
    try:
        text = io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(f"row {row} is not UTF-8 text; {advice}") from error
    if "\0" in text:  # pandas would end a cell there
        raise DataError(f"it is not UTF-8 text; {advice}")
    return unicodedata.normalize("NFC", text)  # é is one label, however it was typed


def _parse(text: str, layout: Layout, decimal: str) -> pd.DataFrame:
    """The rows that are not blank, indexed by their row numbers in the file."""
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=layout.separator,
                decimal=decimal,
                names=range(layout.longest_row),
                skiprows=layout.first_row,
                dtype={layout.label: object},
                na_values=[""],
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise DataError(f"a row has too many cells or an unclosed quote ({cause})") from error
    frame.index += layout.first_row + 1
    for c in frame.columns.difference(layout.columns):
        if (row := frame[c].first_valid_index()) is not None:
            raise DataError(f"row {row} has a value in column {c + 1}, outside the table")
    return frame.dropna(how="all")


def _place(column: pd.Series, at: int, layout: Layout) -> str:
    return f"row {column.index[at]}, {layout.name(column.name)}"


def _is_index(column: pd.Series, layout: Layout) -> bool:
    """Row numbers and IDs are no features: in a table sorted by class they give the label away."""
    name = layout.header[column.name] if layout.header else None
    is_first = column.name == layout.columns[0]
    if column.dtype.kind == "f" and (column != np.floor(column)).any():
        return False
    if name is not None and ((is_first and not name) or name.startswith("Unnamed: 0")):
        return True
    if name and ID_NAME.fullmatch(name):
        return column.is_unique
    counts = column.dtype.kind in "fi" and (column.diff().iloc[1:] == 1).all()
    return is_first and counts and column.iloc[0] in (0, 1)


def _numbers(column: pd.Series, layout: Layout, decimal: str) -> Array:
    if column.dtype.kind in "fiub":
        return column.to_numpy(np.float64)
    values = []
    for at, cell in enumerate(column):
        values.append(cells.number(cell.strip(), decimal) if isinstance(cell, str) else cell)
        if values[-1] is None:
            place, advice = _place(column, at, layout), _advice(column, cell, decimal)
            raise DataError(f"{place}: {cell[:40]!r} is not a number; {advice}")
    return np.array(values, np.float64)


def _advice(column: pd.Series, text: str, decimal: str) -> str:
    if re.search(r"\d[.,\s]\d", text):
        return f"write it with {decimal!r} as the decimal mark, without units or thousands marks"
    if any(cells.is_number(str(cell).strip()) for cell in column):
        return "correct it, or remove the row if it holds units or remarks"
    return "encode text features as numbers, or choose these as labels with --label-column"


def _labels(column: pd.Series, layout: Layout, decimal: str) -> Array:
    """Whole numbers if every label is one, and otherwise the text as it is written."""
    codes, distinct = pd.factorize(column.fillna(""))
    names = [name.strip() for name in distinct]
    for code, name in enumerate(names):
        if cells.is_missing(name):
            advice = f" (if {name!r} is a class, rename it)" if name else ""
            place = _place(column, int(np.argmax(codes == code)), layout)
            raise DataError(f"{place}: the label is missing{advice}")
    # 007 is a code, which need not be class 7.
    if all(cells.is_number(name) and not re.match(r"0\d", name) for name in names):
        values = whole_if_possible(np.array([cells.number(name, decimal) for name in names], float))
        if values.dtype == np.int64:
            return values[codes]
    return np.array(names, object)[codes]
