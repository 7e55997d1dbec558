"""Whole fits and predictions against scikit-learn's."""

from statistics import geometric_mean as mean_time

from hotkernels.results import Job
from hotkernels.timing.intervals import Ratio, geometric_mean, speedup

from .. import text, wording

RIVAL = "scikit-learn"


def ratio(job: Job) -> Ratio:
    return speedup(job.timings["sklearn"].blocks, job.timings["ours"].blocks)


def data(job: Job) -> str:
    return f"{job.rows:,} × {job.features} {'DataFrame' if job.frame else 'array'}"


def table(jobs: list[Job]) -> list[list[str]]:
    rows = [["job", "data", "ours", RIVAL, "speed-up", "95% interval"]]
    for job in sorted(jobs, key=lambda job: (job.model.lower(), job.method)):
        times = (text.seconds(mean_time(job.timings[side].blocks)) for side in ("ours", "sklearn"))
        lead = wording.relative(ratio(job)), wording.spread(ratio(job))
        rows.append([f"{job.model} {job.method}", data(job), *times, *lead])
    return rows


def finding(jobs: list[Job]) -> str:
    """Single rows are mostly scikit-learn's overhead, so they do not lift the mean."""
    single = [job for job in jobs if job.rows == 1]
    many = [job for job in jobs if job.rows > 1]
    sentences = []
    if many:
        least, most = (f"{pick(job.rows for job in many):,}" for pick in (min, max))
        weakest = min(many, key=lambda job: ratio(job).value)
        sentences.append(
            f"On {wording.count(len(many), 'whole job')} of "
            f"{least if least == most else f'{least} to {most}'} rows, our models are "
            f"{_overall(many)}. The weakest is {weakest.model} {weakest.method} on a "
            f"{data(weakest)}: {wording.against(ratio(weakest), RIVAL)}."
        )
    if single:
        sentences.append(f"On a single row they are {_overall(single)}.")
    return " ".join(sentences)


def _overall(jobs: list[Job]) -> str:
    return wording.against(geometric_mean(list(map(ratio, jobs))), RIVAL)
