"""Writes a run's results and all that is drawn from them, and keeps what was there before."""

import itertools
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from hotkernels import results
from hotkernels.results import Run

from . import figures, page, spreadsheet, summary

RESULTS = "results.json"


class Drawn(NamedTuple):
    """Where the files that are drawn from one results file go."""

    page: Path
    timings: Path
    summary: Path
    figures: Path

    @classmethod
    def beside(cls, file: Path) -> Drawn:
        prefix = "" if file.name == RESULTS else f"{file.stem}-"
        others = (
            file.with_name(prefix + name) for name in ("timings.csv", "summary.md", "figures")
        )
        return cls(file.with_name(f"{file.stem if prefix else 'index'}.html"), *others)

    def existing_figures(self) -> list[Path]:
        """Those of the page that is there. Any other file in their folder is somebody else's."""
        html = self.page.read_text("utf-8", "replace") if self.page.exists() else ""
        return [path for name in figures.files_of(html) if (path := self.figures / name).exists()]


def publish(run: Run, folder: Path) -> list[str]:
    """Returns the warnings and findings. The rest is drawn from the saved results."""
    shareable = Run.model_validate(_without_home(run.model_dump()))
    folder.mkdir(parents=True, exist_ok=True)
    with _alone_in(folder):
        _keep_earlier(folder)
        results.write_atomically(folder / RESULTS, shareable.model_dump_json())
        return _draw(folder / RESULTS)


def redraw(saved: Path) -> Path:
    file = results.file_of(saved)
    results.load(file)  # refuses a wrong path before anything is written there
    with _alone_in(file.parent):
        _draw(file)
    return Drawn.beside(file).page


def _draw(file: Path) -> list[str]:
    run, drawn = results.load(file), Drawn.beside(file)
    try:
        sections = page.build(run)
    except ValidationError as error:  # a study's data is read by its section
        raise results.damaged(file, error) from error
    html, warnings, findings = (
        page.assemble(run, sections),
        page.warnings(run),
        page.findings(sections),
    )
    for stale in drawn.existing_figures():
        stale.unlink()
    files = {
        drawn.page: html,
        drawn.timings: spreadsheet.timings_csv(run),
        drawn.summary: summary.markdown(run, warnings, findings),
    } | {drawn.figures / name: svg for name, svg in figures.files_of(html).items()}
    for path, content in files.items():
        path.parent.mkdir(exist_ok=True)
        results.write_atomically(path, content)
    return warnings + findings


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Waits for any other run that is writing here.

    SQLite's is the standard library's one portable file lock, and it ends with its process.
    """
    lock = folder / ".lock"
    lock.touch()  # fails more plainly than SQLite would
    with closing(sqlite3.connect(lock, timeout=0.5)) as database:
        while True:  # short waits, since Ctrl-C cannot end one
            try:
                database.execute("BEGIN EXCLUSIVE")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    break  # a file system without locks must not cost a run its results
        yield


def _keep_earlier(folder: Path) -> None:
    drawn = Drawn.beside(folder / RESULTS)
    files = (folder / RESULTS, drawn.page, drawn.timings, drawn.summary, *drawn.existing_figures())
    if not (earlier := [path for path in files if path.exists()]):
        return
    stamp = datetime.fromtimestamp(earlier[0].stat().st_mtime, UTC).strftime("%Y-%m-%dT%H%M%SZ")
    names = (stamp + (f"-{number}" if number else "") for number in itertools.count())
    archive = next(path for name in names if not (path := folder / "earlier" / name).exists())
    for path in earlier:
        target = archive / path.relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.move(target)


def _without_home(value: Any) -> Any:
    """Commands and error messages may hold paths, and reports get shared."""
    if isinstance(value, dict):
        return {key: _without_home(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_home, value))
    if isinstance(value, str) and Path.home().name:
        return re.sub(rf"(?<![\w.]){re.escape(str(Path.home()))}(?![\w.-])", "~", value)
    return value
