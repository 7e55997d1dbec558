"""`hotkernels advise`."""

import shlex
import sys
import tempfile
import time
from argparse import Namespace
from datetime import UTC, datetime

lazy from hotkernels.reports import publish
lazy from hotkernels.reports.sections.advice import as_text

from hotkernels.results import Run
from hotkernels.results.advice import Advice
from hotkernels.timing import conditions

from .data import DataError
from .machine import facts
from .studies import StudyOptions, advice, batch_size, sgd_vs_gd
from .studies.training.races import design_for, splits_for

STUDIES = frozendict(sgd_vs_gd=sgd_vs_gd, batch_size=batch_size, advice=advice)


def advise(given: Namespace, words: list[str]) -> int:
    began, started = time.monotonic(), datetime.now(UTC).isoformat(timespec="seconds")

    def say(message: str) -> None:
        print(f"[{time.monotonic() - began:3.0f} s] {message}", file=sys.stderr, flush=True)

    options, folder = StudyOptions.typed(given, say, advising=True), given.report_dir
    try:
        splits, design = splits_for(options), design_for(options)
    except DataError as error:
        print(f"hotkernels: {error}", file=sys.stderr)
        return 2
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()  # fails now, not after the studies
    size = f"{len(splits.dataset.y):,} rows in {len(splits.classes):,} classes"
    print(f"{splits.name}: {size}, judged by {design.metric}.", *splits.notes, sep="\n", flush=True)

    command = shlex.join(["hotkernels", *words])
    run = Run(started=started, command=command, profile=given.profile, machine=facts.describe())
    conditions.settle_allocator()
    with conditions.limited_to(1):
        run.studies = {name: study.run(options) for name, study in STUDIES.items()}
    run.seconds = time.monotonic() - began
    run.peak_memory_bytes = conditions.peak_resident_bytes()

    say("drawing the report")
    findings = publish.publish(run, folder)
    found = Advice.model_validate(run.studies["advice"])
    print("", *(f"- {finding}" for finding in findings), "", as_text(found), sep="\n")
    if found.code:
        print(f"Code: {(folder / advice.FILE).resolve()}")
    print(f"Report: {(folder / 'index.html').resolve()}")
    return 0 if found.code else 1
