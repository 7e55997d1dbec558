"""The data that the studies train on: the embedded digits, full MNIST, or the user's own files."""

from .dataset import DataError, Dataset
from .digits import embedded_digits
from .sources import load
from .splits import Part, Splits, first_rows, split

__all__ = [
    "DataError",
    "Dataset",
    "Part",
    "Splits",
    "embedded_digits",
    "first_rows",
    "load",
    "split",
]
