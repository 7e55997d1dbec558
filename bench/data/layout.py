"""Where a table's title, header, labels and data are, judged from its first rows."""

import csv
import itertools
import re
import statistics
from dataclasses import dataclass

from .cells import TRUTH, find, is_missing, is_number
from .dataset import DataError, listing

SEPARATORS = "\t;|,"  # the comma loses a tie, since it may be a decimal mark
SAMPLE_ROWS = 100

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """Rows and columns count from 0. `header` is None, or has a name for each column."""

    separator: str
    first_row: int
    longest_row: int
    columns: list[int]
    header: Row | None
    label: int

    def name(self, column: int) -> str:
        """A column as a message calls it."""
        name = self.header[column] if self.header else ""
        return f"column {name!r}" if name else f"column {column + 1}"


def find_layout(text: str, label_column: str | None) -> Layout:
    samples = {separator: _first_rows(text, separator) for separator in SEPARATORS}
    if not samples[","]:
        raise DataError("it is empty")
    separator = max(samples, key=lambda separator: _plausibility(samples[separator]))
    rows = samples[separator]
    width = statistics.mode(map(_extent, reversed(rows.values())))
    if width < 2:
        raise DataError(
            "it has one column; expected features and a label, separated by commas, "
            "semicolons or tabs, and no unclosed quote"
        )
    start = next((at for at in rows if _is_data(at, rows, width)), None)
    if start is None:  # all text: the message about that needs the header
        start = 1 + next(at for at, row in rows.items() if _extent(row) == width)
    header_at = _header_above(start, rows, width)
    if (
        header_at is None
        and start in rows
        and _names_columns(start, rows, label_column, text, separator)
    ):
        header_at = start
    first_row = start if header_at is None else header_at + 1
    data = {at: row for at, row in rows.items() if at >= first_row}
    if not data:
        raise DataError("it has no rows below its header")
    header = None if header_at is None else _aligned(rows[header_at], data, width)
    width = len(header) if header else width
    used = [*data.values(), header or []]
    columns = [c for c in range(width) if any(c < len(row) and row[c] for row in used)]
    label = _label(label_column, header, columns)
    longest_row = max(width, *map(len, data.values()))
    return Layout(separator, first_row, longest_row, columns, header, label)


def _first_rows(text: str, separator: str) -> dict[int, Row]:
    """The first rows that are not blank, by their position."""
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    stripped = ((at, [cell.strip() for cell in row]) for at, row in enumerate(rows))
    try:
        return dict(itertools.islice(((at, row) for at, row in stripped if any(row)), SAMPLE_ROWS))
    except csv.Error:  # an endless cell: the separator is another, or a quote is never closed
        return {0: [text]}


def _plausibility(rows: dict[int, Row]) -> tuple[bool, float]:
    """Whether most rows were cut at all, and the share of cells that are numbers."""
    cells = [cell for row in rows.values() for cell in row if cell]
    cut = sum(len(row) > 1 for row in rows.values())
    return 2 * cut > len(rows), sum(map(is_number, cells)) / max(len(cells), 1)


def _extent(row: Row) -> int:
    """The length without trailing empty cells."""
    return max(c for c, cell in enumerate(row) if cell) + 1


def _filled(row: Row) -> Row:
    return [cell for cell in row if not is_missing(cell)]


def _has_values(row: Row) -> bool:
    return any(is_number(cell) or cell.lower() in TRUTH for cell in row)


def _is_data(at: int, rows: dict[int, Row], width: int) -> bool:
    """A faulty first row must count as data, or it would be dropped in silence as a title."""
    row = rows[at]
    if _has_values(row):
        if _extent(row) >= width or is_missing(row[0]) or _has_values(row[:1]):
            return True  # unlike the title Year,2024
    elif len(_filled(row)) >= width and _header_above(at, rows, width) is None:
        return False
    below = (other for n, other in rows.items() if n > at and _has_values(other))
    pairs = (pair for other in below for pair in zip(row, other, strict=False))
    return any(a == b and a and not is_number(a) for a, b in pairs)  # a label that comes again


def _header_above(start: int, rows: dict[int, Row], width: int) -> int | None:
    """The last of the fullest rows, unless it is too empty to be more than a title."""
    filled = {at: len(_filled(rows[at])) for at in reversed(rows) if at < start}
    full = [at for at in filled if filled[at] >= max(width / 2, 2)]
    return max(full, key=filled.__getitem__, default=None)


def _names_columns(
    at: int, rows: dict[int, Row], label_column: str | None, text: str, separator: str
) -> bool:
    """Whether a row with numbers in it is the header, as 400,410,species and 0,1,2 are."""
    row = rows[at][: _extent(rows[at])]
    names = _filled(row)
    if names == [str(c) for c in range(len(names))] and len(names) > 1:
        others = [other for n, other in rows.items() if n > at]
        is_class = any(other[len(row) - 1 : len(row)] == row[-1:] for other in others)
        if (
            row[0]
            and is_class
            and any(cell.isdecimal() for r in others for cell in r[: len(row) - 1])
        ):
            raise DataError(f"row {at + 1} could be a header or data; give the columns names")
        return True
    if label_column is None or not label_column.isdecimal():
        name = label_column or row[-1]
    else:
        name = row[min(int(label_column), len(row)) - 1]
    if name not in names or is_number(name):
        return False
    # No class has a single row, so text that never comes again is the name of the labels.
    return len(list(itertools.islice(find(re.escape(name), text, separator), 2))) == 1


def _aligned(header: Row, data: dict[int, Row], width: int) -> Row:
    """The header with a name, possibly empty, for each column."""
    if len(header) >= width:
        return header[: max(_extent(header), width)]
    first_cells = [row[0] for row in data.values()]
    fractions = any(is_number(cell) and not cell.isdecimal() for cell in first_cells)
    if len(header) == width - 1 and len(set(first_cells)) == len(data) and not fractions:
        return ["", *header]  # R leaves out the cell above its row names
    at = next(at for at, row in data.items() if _extent(row) == width)
    raise DataError(f"row {at + 1} has {width} cells, but the header has {len(header)}")


def _label(wanted: str | None, header: Row | None, columns: list[int]) -> int:
    if wanted is None:
        return columns[-1]
    named = [c for c in columns if header and header[c] == wanted.strip()]
    if len(named) > 1:
        raise DataError(f"{len(named)} columns are named {wanted!r}; give the number of one")
    if named:
        return named[0]
    if wanted.isdecimal() and int(wanted) - 1 in columns:
        return int(wanted) - 1
    names = f" or one of {listing(_filled(header))}" if header else ", since there is no header"
    raise DataError(
        f"there is no column {wanted!r}; give a number from {columns[0] + 1} to "
        f"{columns[-1] + 1}{names}"
    )
