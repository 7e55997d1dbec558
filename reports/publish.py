"""Writes a run's results and page, and keeps what was there before."""

import itertools
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hotkernels import results
from hotkernels.results import Run

from . import page

RESULTS, PAGE = "results.json", "index.html"


def publish(run: Run, folder: Path) -> list[str]:
    """Returns the findings. The results are saved first, and the page is drawn from that file."""
    shareable = Run.model_validate(_without_home(run.model_dump()))
    _keep_earlier(folder)
    results.write_atomically(folder / RESULTS, shareable.model_dump_json())
    return _draw(folder / RESULTS)[1]


def redraw(saved: Path) -> Path:
    return _draw(results.file_of(saved))[0]


def _draw(file: Path) -> tuple[Path, list[str]]:
    run = results.load(file)
    try:
        sections = page.build(run)
    except ValidationError as error:  # a study's data is read by its section
        raise results.damaged(file, error) from error
    target = file.with_name(PAGE) if file.name == RESULTS else file.with_name(f"{file.stem}.html")
    results.write_atomically(target, page.assemble(run, sections))
    return target, page.warnings(run) + page.findings(sections)


def _keep_earlier(folder: Path) -> None:
    earlier = [path for path in (folder / RESULTS, folder / PAGE) if path.exists()]
    if not earlier:
        return
    stamp = datetime.fromtimestamp(earlier[0].stat().st_mtime, UTC).strftime("%Y-%m-%dT%H%M%SZ")
    names = (stamp + (f"-{number}" if number else "") for number in itertools.count())
    archive = next(path for name in names if not (path := folder / "earlier" / name).exists())
    archive.mkdir(parents=True)
    for path in earlier:
        path.rename(archive / path.name)


def _without_home(value: Any) -> Any:
    """Commands and error messages may hold paths, and reports get shared."""
    if isinstance(value, dict):
        return {key: _without_home(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_home, value))
    if isinstance(value, str) and Path.home().name:
        return re.sub(rf"(?<![\w.]){re.escape(str(Path.home()))}(?![\w.-])", "~", value)
    return value
