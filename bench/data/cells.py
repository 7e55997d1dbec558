"""What the text of a table's cell means."""

import re
from collections.abc import Iterator

from .dataset import DataError

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"})
TRUTH = {"true": 1.0, "false": 0.0}
NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
INFINITY = re.compile(r"(?i)[-+]?inf(inity)?")
THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return NUMBER.fullmatch(cell) is not None


def number(cell: str, decimal: str) -> float | None:
    """The value of a feature: NaN if it is missing, None if it is text."""
    if is_missing(cell):
        return float("nan")
    if is_number(cell) and ("," if decimal == "." else ".") not in cell:
        return float(cell.replace(",", ".").replace("−", "-"))
    return float(cell) if INFINITY.fullmatch(cell) else TRUTH.get(cell.lower())


def find(pattern: str, text: str, separator: str) -> Iterator[re.Match[str]]:
    """The cells that match `pattern` from end to end; group 1 is the cell."""
    edge = f"[{re.escape(separator)}\n]"
    return re.finditer(f'{edge}[ "]*({pattern})[ "]*(?={edge})', f"\n{text}\n")


def decimal_mark(text: str, separator: str) -> str:
    """A point or a comma. Where it could as well mark thousands, one number must settle it."""
    doubtful = None
    for mark in ",." if separator == ";" else ".,":
        pattern = rf"[-+−]?\d*[{mark}]\d+(?:[eE][-+]?\d+)?"
        if mark == separator:
            pattern = f'(?<="){pattern}(?=")'
        if mark not in text or (mark == separator and '"' not in text):
            continue  # spares a large table the search
        for found in find(pattern, text, separator):
            if not THOUSANDS.fullmatch(found[1]) or (mark == "." and separator != ";"):
                return mark
            doubtful = doubtful or found
    if doubtful:
        row = doubtful.string.count("\n", 0, doubtful.start(1))
        raise DataError(
            f"row {row}: {doubtful[1]!r} could have decimals or a thousands separator; save the "
            "table with commas between cells, decimal points and no thousands separators"
        )
    return "."
