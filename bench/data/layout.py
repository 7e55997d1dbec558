"""Where a text table's title, header and data are, judged from its first rows."""

import csv
import itertools
import re
import statistics
from typing import NamedTuple

from .cells import TRUTH, find, is_missing, is_number
from .dataset import DataError

SEPARATORS = "\t;|,"  # the comma loses a tie, since it may be a decimal mark
SAMPLE_ROWS = 100

Row = list[str]
Rows = dict[int, Row]  # by position in the file


class Layout(NamedTuple):
    """Rows count from 0. `header` is None, or has a name for each column, used or not."""

    first_row: int
    longest_row: int
    columns: list[int]
    header: Row | None


def find_separator(text: str) -> str:
    """A space stands for any run of spaces and tabs."""
    samples = {separator: _first_rows(text, separator) for separator in SEPARATORS}
    best = max(samples, key=lambda separator: _plausibility(samples[separator]))
    spaced = _first_rows(text.replace("\t", " "), " ")
    marked = (cell for row in spaced.values() for cell in row if re.search("[;|,]", cell))
    if _is_even(spaced) and all(re.fullmatch(r"-?\d+,\d+", cell) for cell in marked):
        return best if best == "\t" and _is_even(samples[best]) else " "
    return best if _plausibility(samples[best])[0] else " "


def find_layout(text: str, separator: str, label_column: str | None) -> Layout:
    if not (rows := _first_rows(text, separator)):
        raise DataError("it is empty")
    width = statistics.mode(map(_extent, reversed(rows.values())))
    if width < 2:
        raise DataError(
            "it has one column; expected features and a label, separated by commas, "
            "semicolons, tabs or spaces, and no unclosed quote"
        )
    start = next((at for at in rows if _is_data(at, rows, width)), None)
    if start is None:  # all text: a header is a row of words that mostly do not come again
        start = next(at for at, row in rows.items() if _extent(row) == width)
        start += 2 * len(_recurring(start, rows)) <= width
    header_at = _header_above(start, rows, width)
    if header_at is None and _names_columns(rows, start, label_column, text, separator):
        header_at = start
    first_row = start if header_at is None else header_at + 1
    if not (data := {at: row for at, row in rows.items() if at >= first_row}):
        raise DataError("it has no rows below its header")
    header = None if header_at is None else _aligned(rows[header_at], data, width)
    width = len(header) if header else width
    used = [*data.values(), header or []]
    columns = [c for c in range(width) if any(c < len(row) and row[c] for row in used)]
    return Layout(first_row, max(width, *map(len, data.values())), columns, header)


def _first_rows(text: str, separator: str) -> Rows:
    """The first rows that are not blank."""
    lines = (line[0].rstrip(" \n") + "\n" for line in re.finditer(r".*\n|.+", text))
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    stripped = ((at, [cell.strip() for cell in row]) for at, row in enumerate(rows))
    try:
        return dict(itertools.islice(((at, row) for at, row in stripped if any(row)), SAMPLE_ROWS))
    except csv.Error:  # an endless cell: the separator is another, or a quote is never closed
        return {0: [text]}


def _plausibility(rows: Rows) -> tuple[bool, float]:
    """Whether most rows were cut at all, and the share of cells that are numbers."""
    cells = [cell for row in rows.values() for cell in row if cell]
    cut = sum(len(row) > 1 for row in rows.values())
    return 2 * cut > len(rows), sum(map(is_number, cells)) / max(len(cells), 1)


def _is_even(rows: Rows) -> bool:
    lengths = set(map(len, rows.values()))
    return len(lengths) == 1 and lengths != {1}


def _extent(row: Row) -> int:
    """The length without trailing empty cells."""
    return max(c for c, cell in enumerate(row) if cell) + 1


def _filled(row: Row) -> Row:
    return [cell for cell in row if not is_missing(cell)]


def _has_values(row: Row) -> bool:
    return any(is_number(cell) or cell.lower() in TRUTH for cell in row)


def _is_data(at: int, rows: Rows, width: int) -> bool:
    """A faulty first row must count as data, or it would be dropped in silence as a title."""
    row = rows[at]
    if _has_values(row):
        if _extent(row) >= width or is_missing(row[0]) or _has_values(row[:1]):
            return True  # unlike the title Year,2024
    elif len(_filled(row)) >= width and _header_above(at, rows, width) is None:
        return False
    return any(map(_has_values, rows.values())) and bool(_recurring(at, rows))


def _recurring(at: int, rows: Rows) -> set[int]:
    """The columns in which a row's word comes again further down, as a label does."""
    pairs = (enumerate(zip(rows[at], row, strict=False)) for n, row in rows.items() if n > at)
    return {c for pair in pairs for c, (a, b) in pair if a == b and a and not is_number(a)}


def _header_above(start: int, rows: Rows, width: int) -> int | None:
    """The last of the fullest rows, unless it is too empty to be more than a title."""
    filled = {at: len(_filled(rows[at])) for at in reversed(rows) if at < start}
    full = [at for at in filled if filled[at] >= max(width / 2, 2)]
    return max(full, key=filled.__getitem__, default=None)


def _names_columns(rows: Rows, at: int, label: str | None, text: str, separator: str) -> bool:
    """Whether a row with numbers in it is the header, as 400,410,species and 0,1,2 are."""
    row = rows[at][: _extent(rows[at])]
    names = _filled(row)
    if names == [str(c) for c in range(len(names))] and len(names) > 1:
        others = [other for n, other in rows.items() if n > at]
        is_class = any(other[len(row) - 1 : len(row)] == row[-1:] for other in others)
        has_counts = any(cell.isdecimal() for other in others for cell in other[: len(row) - 1])
        if row[0] and is_class and has_counts:
            raise DataError(f"row {at + 1} could be a header or data; give the columns names")
        return True
    name = row[min(int(label), len(row)) - 1] if label and label.isdecimal() else label or row[-1]
    if name not in names or is_number(name):
        return False
    # Text that never comes again is no class, so it is the name of the labels.
    return len(list(itertools.islice(find(re.escape(name), text, separator), 2))) == 1


def _aligned(header: Row, data: Rows, width: int) -> Row:
    """The header with a name, possibly empty, for each column."""
    if len(header) >= width:
        return header[: max(_extent(header), width)]
    first_cells = [row[0] for row in data.values()]
    fractions = any(is_number(cell) and not cell.isdecimal() for cell in first_cells)
    if len(header) == width - 1 and len(set(first_cells)) == len(data) and not fractions:
        return ["", *header]  # R leaves out the cell above its row names
    at = next(at for at, row in data.items() if _extent(row) == width)
    raise DataError(f"row {at + 1} has {width} cells, but the header has {len(header)}")
