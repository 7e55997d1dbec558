"""From what the user typed after `--data` to a data set."""

from bench.data.dataset import DataError, Dataset
from bench.data.digits import embedded_digits


def load(source: str | None, label_column: str | None = None) -> Dataset:
    """The embedded digits for None."""
    if source is not None:
        raise DataError(f"cannot read {source}")
    return embedded_digits()
