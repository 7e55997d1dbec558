"""Runs with known answers, for the tests of analysis and of the page."""

import numpy as np

from hotkernels import results

ROLES = {"loops": "reference", "vectorized": "baseline", "numba": "fast", "jax": "library"}
MACHINE = results.Machine(
    cpu="Test CPU",
    cores=2,
    system="Linux",
    vector_bits=256,
    cache_bytes=10**6,
    versions={},
    blas="b",
)


def case(n, seconds, rng, noise=0.01, drift=1.0):
    mood = drift * np.exp(rng.normal(0, 0.2, 10))  # falls on every column of a block alike

    def timing(centre):
        blocks = centre * mood * np.exp(rng.normal(0, noise, 10))
        return results.Timing(blocks=blocks.tolist(), calls_per_block=1, cpu_over_wall=1)

    return results.Case(
        id=f"n{n}",
        series="D=2",
        n=n,
        dtype="float64",
        threads=1,
        flops=1e3 * n,
        bytes=1e3 * n,
        reference="loops",
        timings={name: timing(centre) for name, centre in seconds.items()},
        control=timing(seconds["numba"]),
        control_of="numba",
    )


def run(seed=0, slower=None, **conditions):
    """Numba loses to NumPy at N=1, wins 4× from N=100 on, and ties with JAX there."""
    rng, cases = np.random.default_rng(seed), []
    for n in (1, 100, 10_000):
        fast = 2e-6 if n == 1 else n * 0.25e-6
        seconds = {"loops": n * 1e-5, "vectorized": n * 1e-6, "numba": fast, "jax": max(fast, 9e-6)}
        seconds = {name: time * (slower or {}).get(name, 1) for name, time in seconds.items()}
        cases.append(case(n, seconds, rng, **conditions))
    labels = {"loops": "Loops", "vectorized": "NumPy", "numba": "Numba", "jax": "JAX"}
    kernel = results.KernelResult(
        name="kernel",
        summary="A summary.",
        formula="y = x",
        baseline="vectorized",
        columns=[
            results.Column(name=n, label=labels[n], role=r, source="x = 1")
            for n, r in ROLES.items()
        ],
        checks=[check(name, "agrees") for name in ROLES],
        cases=cases,
        first_calls=[results.FirstCall(column="numba", dtype="float64", seconds=3, cached=False)],
    )
    return results.Run(
        started="2027-01-01T00:00:00+00:00",
        command="pytest --benchmark-only",
        profile="quick",
        machine=MACHINE.model_copy(),
        limits=[results.Limit(threads=1, flops={"float64": 1e10}, bytes=8e9)],
        kernels=[kernel],
    )


def check(column, status, hard=True):
    mismatch = results.Mismatch(
        message="a value is off", element="result[3]", expected=1.5, actual=np.nan, tolerance=1e-9
    )
    return results.Check(
        column=column,
        case="odd sizes",
        dtype="float64",
        hard=hard,
        probes="a partial block",
        status=status,
        worst=0.25 if status == "agrees" else np.inf,
        mismatch=None if status == "agrees" else mismatch,
    )
