"""The options that `pytest --benchmark-only` and `hotkernels run` share."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

AddOption = Callable[..., Any]


def add_common(add: AddOption) -> None:
    add(
        "--report-dir",
        type=Path,
        default=Path("reports/out"),
        metavar="DIR",
        help="where results, pages and failing inputs go (default: reports/out)",
    )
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
        "--profile",
        choices=("quick", "default", "full"),
        default="default",
        help="quick: under a minute; default: a few minutes; full: every combination",
    )
    add(
        "--impl",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="also check and time the kernels in this Python file; may be repeated",
    )
    add(
        "--data",
        metavar="mnist|PATH",
        help="run the two studies on full MNIST, a CSV or TSV table, an .npz file or IDX files",
    )
    add(
        "--label-column",
        metavar="NAME",
        help="the labels: a column's name or number from 1, or an .npz array (default: the last)",
    )
    add("--classes", type=_two_names, metavar="A,B", help="study only these two classes")
    add(
        "--target",
        type=_share,
        metavar="ACCURACY",
        help="the validation accuracy that the studies race to, such as 0.9",
    )


def _positive(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise argparse.ArgumentTypeError(f"expected a positive number, not {text!r}")
    return number


def _share(text: str) -> float:
    if _positive(text) > 1:
        raise argparse.ArgumentTypeError(f"expected a share up to 1, such as 0.9, not {text!r}")
    return float(text)


def _two_names(text: str) -> tuple[str, str]:
    match [name.strip() for name in text.split(",")]:
        case [first, second] if first and second:
            return first, second
    raise argparse.ArgumentTypeError(f"expected two class names, such as 5,6, not {text!r}")
