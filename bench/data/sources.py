"""From what the user typed after `--data` to a data set."""

import os
from collections.abc import Sequence
from pathlib import Path

from .checks import why_not_labels
from .dataset import DataError, Dataset, blaming
from .digits import embedded_digits, full_mnist
from .idx import read_idx_folder
from .npz import read_npz
lazy from .columns import from_table
lazy from .formats import TABLE_READERS, is_libsvm, read_libsvm
lazy from .table import parse_table, read_text


def load(
    source: str | None, label_column: str | None = None, classes: Sequence[str] | None = None
) -> Dataset:
    """The embedded digits for None, full MNIST for "mnist", and otherwise the data at that path.

    `label_column` is a table's column, by name or by number from 1, or an array of an .npz file.
    `classes` are the labels to keep.
    """
    if source is None or source == "mnist":
        _refuse(label_column)
        dataset = full_mnist() if source else embedded_digits()
    else:
        path = Path(os.path.abspath(os.path.expanduser(source)))
        if not source or not os.path.exists(path):
            raise DataError(f"there is no file or folder {source!r}")
        with blaming(path.name):
            dataset = _read(path, label_column)
            if not classes and (reason := why_not_labels(dataset.labels)):
                refusal = f"{dataset.label_place} cannot be the labels: {reason}."
                raise DataError(f"{refusal} {dataset.other_labels}".strip())
    return dataset.only(classes) if classes else dataset


def _read(path: Path, label_column: str | None) -> Dataset:
    if path.is_dir():
        _refuse(label_column)
        return read_idx_folder(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix == ".npz":
        return read_npz(path, label_column)
    if suffix in TABLE_READERS:
        return from_table(path.name, TABLE_READERS[suffix](path, label_column), label_column)
    text = read_text(path)
    if is_libsvm(text):
        _refuse(label_column)
        return read_libsvm(path.name, text)
    return from_table(path.name, parse_table(text, label_column), label_column)


def _refuse(label_column: str | None) -> None:
    if label_column is not None:
        raise DataError("--label-column applies only to a table or an .npz file")
