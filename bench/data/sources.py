"""From what the user typed after `--data` to a data set."""

import os
from pathlib import Path

from .dataset import DataError, Dataset, blaming
from .digits import embedded_digits, full_mnist
from .idx import read_idx_folder
from .npz import read_npz


def load(source: str | None, label_column: str | None = None) -> Dataset:
    """The embedded digits for None, full MNIST for "mnist", and otherwise the data at that path.

    `label_column` is a table's column, by name or by number from 1, or an array of an .npz file.
    """
    if source is None or source == "mnist":
        _refuse(label_column)
        return full_mnist() if source else embedded_digits()
    path = Path(os.path.abspath(os.path.expanduser(source)))
    if not source or not os.path.exists(path):
        raise DataError(f"there is no file or folder {source!r}")
    with blaming(path.name):
        return _read(path, label_column)


def _read(path: Path, label_column: str | None) -> Dataset:
    if path.is_dir():
        _refuse(label_column)
        return read_idx_folder(path)
    if path.suffix.lower() == ".npz":
        return read_npz(path, label_column)
    from .table import read_table

    return read_table(path, label_column)


def _refuse(label_column: str | None) -> None:
    if label_column is not None:
        raise DataError("--label-column applies only when --data is a table or an .npz file")
