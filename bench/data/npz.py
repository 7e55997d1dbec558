"""NumPy's .npz archives. Nothing in them is ever unpickled."""

import re
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from .arrays import Named, Pair, from_arrays
from .dataset import DataError, Dataset, listing
from .files import reading, require_bytes

# The split in names such as x_train, Xtest, valid_labels and testY.
SPLIT = re.compile(r"(?i)(?:^[xyt]?|_)(train|test|val(?:id(?:ation)?)?)(?:[xy]?$|_)")


def read_npz(path: Path, label_array: str | None) -> Dataset:
    """Features and labels are told apart by their shapes, and splits by their names."""
    groups = defaultdict(list)
    for named in _arrays(path):
        found = SPLIT.search(named.name)
        groups[found[1].lower() if found else "train"].append(named)
    test = groups.pop("test", None)
    if not groups:
        raise DataError("it has no training arrays; save them with np.savez(file, X=X, y=y)")
    train = [_pair(group, label_array) for group in groups.values()]
    return from_arrays(path.name, train, [_pair(test, label_array)] if test else [])


@reading()
def _arrays(path: Path) -> list[Named]:
    arrays = []
    with zipfile.ZipFile(path) as archive:
        require_bytes(sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            name = member.removesuffix(".npy")
            try:
                with archive.open(member) as file:
                    arrays.append(Named(name, np.lib.format.read_array(file, allow_pickle=False)))
            except (ValueError, MemoryError, RuntimeError) as error:
                raise DataError(
                    f"{name!r} is not a plain array of numbers or strings ({error}); "
                    "objects are never unpickled, so save text with .astype(str)"
                ) from error
    return arrays


def _pair(group: list[Named], label_array: str | None) -> Pair:
    matrices = [named for named in group if named.array.ndim > 1]
    features = [named for named in matrices if named.array.shape[1:] != (1,)] or matrices
    if len(features) == 1:
        labels = [named for named in group if named is not features[0]]
        if label_array is not None:  # y_train also chooses y_test
            labels = [named for named in labels if _stem(named.name) == _stem(label_array)]
        elif len(labels) > 1:
            labels = [
                named for named in labels if named.array.shape[:1] == features[0].array.shape[:1]
            ]
        if len(labels) == 1:
            return features[0], labels[0]
    found = listing([f"{name} {array.shape}" for name, array in group])
    wanted = "(--label-column chooses it)" if label_array is None else f"named {label_array!r}"
    raise DataError(
        f"expected one (N, D) array of features and one (N,) array of labels {wanted}, "
        f"but found {found}"
    )


def _stem(name: str) -> str:
    return SPLIT.sub(lambda found: found[0].replace(found[1], ""), name).strip("_")
