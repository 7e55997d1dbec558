"""The ladder and the findings that open the page, from runs with known answers."""

import re

import numpy as np
import pytest
import runs
from hotkernels.reports import page, summary
from hotkernels.reports.analysis import ladder, speed, vector_math

from hotkernels import results

SPEED = {"njit": 0.5, "everyday": 2, "vectormath": 3}  # against NumPy


def climbed():
    run = runs.run()
    [kernel] = run.kernels
    for (name, ratio), role in zip(
        SPEED.items(), ("derived", "everyday", "vectormath"), strict=True
    ):
        kernel.columns.append(results.Column(name=name, label=name, role=role, lines=20))
        kernel.checks.append(runs.check(name, "agrees"))
        for case in kernel.cases:
            blocks = np.divide(case.timings["vectorized"].blocks, ratio).tolist()
            case.timings[name] = results.Timing(
                blocks=blocks, calls_per_block=1, cpu_over_wall=1, peak_bytes=int(6e6 / ratio)
            )
    return run


def test_each_rung_stands_against_numpy_in_order():
    standings = ladder.standings(ladder.ladders(climbed()))
    assert list(standings) == ["reference", "baseline", "derived", "everyday", "vectormath", "fast"]
    found = {each.column.name: each.ratio.value for each in standings.values() if each.ratio}
    assert found == pytest.approx({"loops": 0.1, **SPEED, "numba": 2}, rel=0.02)


def test_a_rung_is_measured_beside_the_one_that_it_rewrites():
    [kernel] = page.build(climbed())["ladder"].context["kernels"]
    evidence = {step["column"].name: step["evidence"] for step in kernel["rungs"]}
    assert evidence["vectormath"].startswith("1.50× faster than “Everyday Numba” over 3 inputs")
    assert "2.00 MB of temporaries and result (was 3.00 MB)" in evidence["vectormath"].replace(
        "\xa0", " "
    )
    assert "“Python loops”" in evidence["njit"]


def test_the_advice_differs_for_writing_and_for_importing():
    [kernel] = page.build(climbed())["ladder"].context["kernels"]
    assert kernel["to_write"] == "vectormath"
    assert kernel["to_import"] == "Numba or JAX; but NumPy at D=2, N=1"


def test_a_wrong_rung_is_neither_ranked_nor_advised():
    run = climbed()
    run.kernels[0].checks.append(runs.check("vectormath", "disagrees"))
    sections = page.build(run)
    [kernel] = sections["ladder"].context["kernels"]
    assert kernel["to_write"] == "everyday"
    assert "vector math" not in " ".join(sections["ladder"].findings)
    assert "FAILED" in summary.for_terminal(run, [])


def test_everyday_numba_is_a_rival_of_the_tuned_form():
    [kernel] = climbed().kernels
    assert speed.against_field(kernel, kernel.cases)[0].rival == "everyday"


def test_long_calls_leave_out_the_cost_of_calling():
    run = climbed()
    run.kernels[0].cases.pop(1)  # at the threshold
    assert re.search(r"tuned Numba is (3\.9|4\.0)", page.build(run)["ladder"].context["long_calls"])


def test_the_terminal_writes_slower_not_a_fraction():
    heading, row = summary.for_terminal(climbed(), []).splitlines()[1:]
    assert re.split(r"\s\s+", heading)[1:] == ["loops", "@njit", "everyday", "vector math", "tuned"]
    assert re.split(r"\s\s+", row)[2:5] == ["2.00× slower", "2.00× faster", "3.00× faster"]


def test_the_vector_math_says_where_it_is_behind():
    def race(ours):
        seconds = {"vectormath": ours, "math": 8.0, "libmvec": 1.0}
        timings = {
            name: results.Timing(blocks=[each] * 4, calls_per_block=1, cpu_over_wall=1)
            for name, each in seconds.items()
        }
        return results.Elementwise(
            function="exp", dtype="float64", n=1, timings=timings, ulp={"vectormath": 1}
        )

    assert vector_math.finding([race(0.5), race(2)]).endswith(
        "8.00× faster than math and not detectably different from libmvec. "
        "It is behind libmvec on 1 of 2."
    )
