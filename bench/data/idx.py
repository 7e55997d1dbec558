"""Folders of IDX files, the format of MNIST and its relatives."""

import math
import re
from pathlib import Path

import numpy as np

from .arrays import Named, Pair, from_arrays
from .dataset import DataError, Dataset, blaming, listing
from .files import read_bytes

DTYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
PLACES = (".", "raw", "MNIST/raw")  # the last two are torchvision's


def read_idx_folder(folder: Path) -> Dataset:
    """The training rows and then the test rows, if there are any, in their original order."""
    for place in PLACES:
        if train := _pair(folder / place, "train"):
            return from_arrays(folder.name, train, _pair(folder / place, "t10k|test"))
    raise DataError(
        "the folder has no IDX files such as train-images-idx3-ubyte and "
        "train-labels-idx1-ubyte (.gz or not); for a table, give the file itself"
    )


def _pair(folder: Path, split: str) -> list[Pair]:
    images, labels = (_files(folder, f"({split}).{kind}.idx") for kind in ("images", "labels"))
    if not images and not labels:
        return []
    if len(images) != 1 or len(labels) != 1:
        found = listing([path.name for path in images + labels])
        raise DataError(f"expected one file of images and one of labels, but found {found}")
    return [(_read(images[0]), _read(labels[0]))]


def _files(folder: Path, pattern: str) -> list[Path]:
    """A file that is there both packed and unpacked counts once."""
    paths = sorted((path for path in folder.glob("[!.]*") if path.is_file()), reverse=True)
    matching = (path for path in paths if re.search(pattern, path.name, re.IGNORECASE))
    return list(
        {path.name.removesuffix(".gz").replace(".", "-"): path for path in matching}.values()
    )


def _read(path: Path) -> Named:
    """Two zero bytes, the type, the number of dimensions, each dimension, then the values."""
    with blaming(path.name):
        data = read_bytes(path)
        if len(data) < 4 or data[:2] != b"\0\0" or data[2] not in DTYPES or not 0 < data[3] < 32:
            raise DataError("it does not start as an IDX file does")
        dtype, start = np.dtype(DTYPES[data[2]]), 4 + 4 * data[3]
        shape = [int.from_bytes(data[at : at + 4]) for at in range(4, start, 4)]
        expected = start + math.prod(shape) * dtype.itemsize
        if len(data) != expected:
            raise DataError(f"its header promises {expected:,} bytes, but it has {len(data):,}")
    return Named(path.name, np.frombuffer(data, dtype, offset=start).reshape(shape))
