"""Whole jobs are checked before they are timed, and the page says what was measured."""

import pytest
import runs
from hotkernels.bench import jobs
from hotkernels.reports import page
from hotkernels.reports.analysis import jobs as analysis

from hotkernels.results import Job, Timing
from hotkernels.runner import CallFailed
from impls.models import NaiveBayes
from impls.numba import classes


def test_every_job_agrees_and_reaches_the_page():
    run = runs.run()
    run.jobs = jobs.measure([jobs.Table(1, blocks=2), jobs.Table(500, frame=True, blocks=2)])
    assert [sum(job.rows == rows for job in run.jobs) for rows in (1, 500)] == [8, 11]
    assert "On 11 whole jobs of 500 rows" in page.render(run)


@pytest.mark.parametrize(
    ("owner", "name", "spoil", "job"),
    [
        (classes, "best_classes", lambda chosen: chosen[::-1], "predict on"),
        (classes, "probabilities", lambda chances: chances.astype("float32"), "fit on"),
        (NaiveBayes, "_moments", lambda found: found._replace(means=found.means + 1e-6), "fit on"),
    ],
)
def test_a_wrong_result_is_not_timed(monkeypatch, owner, name, spoil, job):
    right = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: spoil(right(*arguments)))
    with pytest.raises(CallFailed, match=f"naive Bayes {job} 500 rows gives"):
        jobs.measure([jobs.Table(500, blocks=2, models=("naive Bayes",))])


def test_single_rows_do_not_lift_the_mean_and_a_loss_is_named():
    def job(model, rows, lead):
        timings = {
            name: Timing(blocks=[seconds] * 2, calls_per_block=1, cpu_over_wall=1)
            for name, seconds in (("ours", 1), ("sklearn", lead))
        }
        shape = {"rows": rows, "features": 2, "classes": 3, "frame": False}
        return Job(model=model, method="fit", timings=timings, **shape)

    assert analysis.finding([job("QDA", 10, 8), job("network", 90, 0.5), job("QDA", 1, 50)]) == (
        "On 2 whole jobs of 10 to 90 rows, our models are 2.00× faster than scikit-learn. The "
        "weakest is network fit on a 90 × 2 array: 2.00× slower than scikit-learn. On a single row "
        "they are 50.0× faster than scikit-learn."
    )
