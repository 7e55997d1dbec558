"""The `hotkernels` command. Its imports are lazy, so that `--help` is instant."""

import argparse
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

lazy from hotkernels.reports import comparison, publish
lazy from hotkernels.reports.analysis.history import compare

lazy from hotkernels import results
lazy from hotkernels.results import ResultsError

from . import environment, options
lazy from .advise import advise
lazy from .check import check
lazy from .draw import draw
lazy from .run import run


def main(argv: Sequence[str] | None = None) -> int:
    environment.prepare()
    words = list(sys.argv[1:] if argv is None else argv)
    parser = _parser()
    given, for_pytest = parser.parse_known_args(words)
    if given.command == "run":
        return run(words)
    if for_pytest:
        parser.error(f"unrecognized arguments: {' '.join(for_pytest)}")

    try:
        if given.command == "advise":
            return advise(given, words)
        if given.command == "draw":
            typed = shlex.join(["hotkernels", *words])
            return draw(given.seed, given.kernels, given.profile, given.report_dir, typed)
        return {"check": _check, "compare": _compare, "report": _report}[given.command](given)
    except (ResultsError, OSError) as error:
        print(f"hotkernels: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "hotkernels", description="Is the fast version still right, and is it really faster?"
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    running = command("run", "check, time, run the studies and write the report")
    running.epilog = "Other options go to pytest and pytest-benchmark."
    options.add_run(running.add_argument)
    running.add_argument("-k", metavar="EXPRESSION", help="run only what matches, as in pytest")

    checking = command("check", "check agreement only: our forms, or the functions in FILE")
    checking.add_argument("file", type=Path, nargs="?", metavar="FILE")
    checking.add_argument("--replay", type=Path, metavar="INPUT", help="check on one saved input")
    options.add_common(checking.add_argument)

    advising = command("advise", "find and try a batch size, step and epochs for your data")
    advising.add_argument(
        "data", nargs="?", metavar="DATA", help=f"{options.DATA} (default: 5,000 digits)"
    )
    options.add_report_dir(advising.add_argument)
    options.add_studies(advising.add_argument)

    drawing = command("draw", "time the tuned form against its best rival, on random shapes")
    drawing.add_argument(
        "kernels", nargs="*", metavar="KERNEL", help="a name, or a part of it (default: all nine)"
    )
    drawing.add_argument(
        "--seed", type=options.natural, default=0, metavar="N", help="which shapes (default: 0)"
    )
    drawing.add_argument(
        "--profile",
        choices=("default", "full"),
        default="default",
        help="full adds torch.compile, which takes seconds to compile each input",
    )
    drawing.add_argument("--report-dir", type=Path, metavar="DIR", help="also write a run's files")

    compare = command("compare", "show what changed between two saved runs")
    compare.add_argument("old", type=Path, metavar="OLD", help="a results.json, or its folder")
    compare.add_argument("new", type=Path, metavar="NEW")
    compare.add_argument(
        "--page", type=Path, metavar="FILE", help="where the page goes (default: beside NEW)"
    )

    report = command("report", "draw the report again from saved results")
    report.add_argument("results", type=Path, metavar="RESULTS")
    return parser


def _check(given: argparse.Namespace) -> int:
    return check(given.file, given.replay, given.deadline, given.report_dir)


def _compare(given: argparse.Namespace) -> int:
    changes = compare(results.load(given.old), results.load(given.new))
    page = given.page or results.file_of(given.new).with_name("compare.html")
    results.write_atomically(page, comparison.page(changes))
    print(f"{comparison.summary(changes)}\n\nPage: {page.resolve()}")
    return changes.exit_status


def _report(given: argparse.Namespace) -> int:
    print(f"Report: {publish.redraw(given.results).resolve()}")
    return 0
