"""The data that the studies train on: the embedded digits, full MNIST, or the user's own files."""

from bench.data.dataset import DataError, Dataset
from bench.data.digits import embedded_digits
from bench.data.sources import load
from bench.data.splits import Part, Splits, split

__all__ = ["DataError", "Dataset", "Part", "Splits", "embedded_digits", "load", "split"]
