"""Blocks of rows: temporaries that fit the cache are faster, and do not grow with N."""

from impls import Array

BLOCK_ELEMENTS = 1 << 17
LEAST_ROWS = 512  # below this, matrix products lose more than the cache gains


def row_blocks(N: int, width: int, least: int = LEAST_ROWS) -> list[slice]:
    """Slices that cover N rows, when the temporaries hold `width` numbers a row."""
    if least >= N:
        return [slice(N)]
    size = max(BLOCK_ELEMENTS // width, least)
    return [slice(start, start + size) for start in range(0, N, size)]


def gathered(X: Array, rows: Array) -> Array:
    """`take` is faster, but would copy all of a column-major X."""
    return X.take(rows, axis=0) if X.flags.c_contiguous else X[rows]
