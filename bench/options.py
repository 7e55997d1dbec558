"""The options that `pytest --benchmark-only` and the commands share."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

AddOption = Callable[..., Any]

DATA = "full MNIST, a table (CSV, text, .xlsx, Parquet, ARFF), libsvm, .npz or IDX files"


def add_report_dir(add: AddOption) -> None:
    add(
        "--report-dir",
        type=Path,
        default=Path("reports/out"),
        metavar="DIR",
        help="where results, pages and failing inputs go (default: reports/out)",
    )


def add_common(add: AddOption) -> None:
    add_report_dir(add)
    add(
        "--deadline",
        type=_positive,
        default=20.0,
        metavar="SECONDS",
        help="how long a call into your file may take before it counts as endless (default: 20)",
    )


def add_run(add: AddOption) -> None:
    add_common(add)
    add(
        "--impl",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="also check and time the kernels in this Python file; may be repeated",
    )
    add("--data", metavar="mnist|PATH", help=f"run the studies on {DATA}")
    add_studies(add)


def add_studies(add: AddOption) -> None:
    add(
        "--profile",
        choices=("quick", "default", "full"),
        default="default",
        help="how much work to do: quick is a first look, and full tries every combination",
    )
    add(
        "--label-column",
        metavar="NAME",
        help="the labels: a column's name or number from 1, or an .npz array (default: the last)",
    )
    add("--classes", type=_two_names, metavar="A,B", help="study only these two classes")
    add(
        "--hidden",
        type=_widths,
        metavar="64,32",
        help="the widths of the hidden layers (default: 100 for advise, 100,100 for run)",
    )
    add("--activation", choices=("tanh", "logistic"), help="of the hidden units (default: tanh)")
    add(
        "--metric",
        choices=("accuracy", "balanced-accuracy", "auc", "log-loss"),
        help="what training is judged by (default: accuracy, or log-loss for imbalanced classes)",
    )
    add(
        "--target",
        type=_positive,
        metavar="SCORE",
        help="the validation score that the studies race to: an accuracy, unless --metric is given",
    )


def natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 up, not {text!r}")
    return int(text)


def _positive(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise argparse.ArgumentTypeError(f"expected a positive number, not {text!r}")
    return number


def _widths(text: str) -> tuple[int, ...]:
    widths = [width.strip() for width in text.split(",")]
    if not all(width.isdecimal() and int(width) for width in widths):
        raise argparse.ArgumentTypeError(f"expected widths from 1 up, such as 64,32, not {text!r}")
    return tuple(map(int, widths))


def _two_names(text: str) -> tuple[str, str]:
    match [name.strip() for name in text.split(",")]:
        case [first, second] if first and second:
            return first, second
    raise argparse.ArgumentTypeError(f"expected two class names, such as 5,6, not {text!r}")
