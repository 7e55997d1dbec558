"""Tables saved as text. Messages count rows and columns from 1, as a spreadsheet does."""

import io
import unicodedata
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from .cells import decimal_mark
from .checks import require_size
from .dataset import DataError
from .files import read_bytes
from .labels import choose_label
from .layout import find_layout, find_separator


class Table(NamedTuple):
    """`cells` is indexed by row number, and its columns count from 0, as in `header`."""

    cells: pd.DataFrame
    header: list[str] | None
    label: int
    decimal: str = "."


def read_text(path: Path) -> str:
    advice = "save it as CSV UTF-8, .xlsx or .parquet"
    try:
        text = io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(f"row {row} is not UTF-8 text; {advice}") from error
    if "\0" in text:  # pandas would end a cell there
        raise DataError(f"it is not UTF-8 text; {advice}")
    return unicodedata.normalize("NFC", text)  # é is one label, however it was typed


def parse_table(text: str, label_column: str | None, separator: str | None = None) -> Table:
    separator = separator or find_separator(text)
    text = text.replace("\t", " ") if separator == " " else text
    layout = find_layout(text, separator, label_column)
    label = choose_label(label_column, layout.header, layout.columns)
    require_size(text.count("\n") * len(layout.columns))
    decimal = decimal_mark(text, separator)
    try:
        cells = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if separator == " " else separator,
            names=range(layout.longest_row),
            skiprows=layout.first_row,
            decimal=decimal,
            dtype={label: object},
            low_memory=False,  # or a column's type could change from chunk to chunk
            na_values=[""],
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise DataError(f"a row has too many cells or an unclosed quote ({cause})") from error
    cells.index += layout.first_row + 1
    for c in cells.columns.difference(layout.columns):
        if (row := cells.pop(c).first_valid_index()) is not None:
            raise DataError(f"row {row} has a value in column {c + 1}, outside the table")
    cells = cells.dropna(how="all")
    # Between spaces an empty cell leaves no trace, and the cells after it would shift.
    if separator == " " and (short := cells.isna().any(axis=1)).any():
        raise DataError(f"row {short.idxmax()} has too few cells; write ? or NA for a gap")
    return Table(cells, layout.header, label, decimal)
