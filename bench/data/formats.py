"""Formats that a library reads for us: Excel, Parquet, ARFF and libsvm."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd
lazy from pyarrow import parquet
lazy from scipy.io import arff
lazy from sklearn.datasets import load_svmlight_file

from .arrays import Named, from_arrays
from .checks import require_size
from .dataset import DataError, Dataset
from .files import read_bytes, require_bytes
from .labels import choose_label
from .table import Table, parse_table, read_text
from .values import tidy

# Any comments, then a label and index:value pairs alone.
LIBSVM = re.compile(
    r"(\s*#.*\n)*\s*[-+.\d]+([ \t]+(qid|\d+):[-+.\deE]+)+[ \t]*(#.*)?$", re.MULTILINE
)
SINGLY_QUOTED = re.compile(r"""((?:^|[,{\t]) *)'([^'"\n]*)'(?= *(?:[,}\t\r]|$))""", re.MULTILINE)


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except ImportError as error:
        raise DataError(f'to read {kind}, run: pip install "hotkernels[tables]"') from error
    except Exception as error:  # each library has exceptions of its own for a damaged file
        raise DataError(f"it cannot be read as {kind} ({error!r})") from error


@_reading("an Excel workbook")
def read_excel(path: Path, label_column: str | None) -> Table:
    """The first sheet. Its titles and header are found as those of a text file are."""
    contents = io.BytesIO(read_bytes(path))
    require_bytes(sum(member.file_size for member in zipfile.ZipFile(contents).infolist()))
    sheet = pd.read_excel(contents, header=None, dtype=str, na_filter=False, engine="openpyxl")
    return parse_table(
        sheet.to_csv(header=False, index=False, lineterminator="\n"), label_column, ","
    )


@_reading("Parquet")
def read_parquet(path: Path, label_column: str | None) -> Table:
    contents = io.BytesIO(read_bytes(path))
    frame = pd.read_parquet(contents)
    # Categories that are numbers come back as plain numbers.
    columns = (parquet.read_schema(contents).pandas_metadata or {}).get("columns", [])
    categories = {column["name"] for column in columns if column["pandas_type"] == "categorical"}
    frame = frame.astype({name: "category" for name in frame if str(name) in categories})
    for name in frame.columns[frame.dtypes == "object"]:  # lists and the like cannot be counted
        frame[name] = frame[name].map(tidy, na_action="ignore")
    return _table(frame, label_column)


@_reading("ARFF")
def read_arff(path: Path, label_column: str | None) -> Table:
    # SciPy takes the kind of quotes from the first row, and double ones if that has none.
    text = SINGLY_QUOTED.sub(r'\1"\2"', read_text(path))
    frame = pd.DataFrame(arff.loadarff(io.StringIO(text))[0])
    nominal = dict.fromkeys(frame.select_dtypes(exclude="number"), "category")
    return _table(frame.astype(nominal), label_column)


TABLE_READERS = frozendict(
    {".xlsx": read_excel, ".parquet": read_parquet, ".pq": read_parquet, ".arff": read_arff}
)


def is_libsvm(text: str) -> bool:
    return LIBSVM.match(text) is not None


@_reading("libsvm")
def read_libsvm(name: str, text: str) -> Dataset:
    X, y = load_svmlight_file(io.BytesIO(text.encode()))
    require_size(X.shape[0] * X.shape[1])
    dataset = from_arrays(name, [(Named("features", X.toarray()), Named("labels", y))], [])
    return replace(dataset, notes=("It is in libsvm format: each row starts with its label.",))


def _table(frame: pd.DataFrame, label_column: str | None) -> Table:
    require_size(frame.size)
    if frame.empty:
        raise DataError("it is empty")
    cells = frame.set_axis(range(frame.shape[1]), axis=1).set_axis(range(1, len(frame) + 1))
    header = list(map(tidy, frame.columns))
    return Table(cells, header, choose_label(label_column, header, list(cells)))
