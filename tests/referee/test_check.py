"""`hotkernels.check` on right and wrong rewrites of ordinary functions."""

import dataclasses
import functools
import itertools
import math
import os

import numba
import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg, sparse, special, stats

import hotkernels

rng = np.random.default_rng(0)
x, X, centres = rng.normal(size=100), rng.normal(size=(60, 8)), rng.normal(size=(5, 8))
table = pd.DataFrame({"a": x, "b": x[::-1], "kind": list("pqrs") * 25})
spd = X.T @ X


def total(x):
    running = 0.0
    for value in x:
        running += value
    return running


def float32_sums(X):
    sums = np.zeros(X.shape[1], X.dtype)
    for row in X:
        sums += row
    return sums


def distances(X, centres):
    return ((X[:, None] - centres) ** 2).sum(axis=2)


def nearest(X, centres):
    return distances(X, centres).argmin(axis=1)


def two_pass_deviation(x, window):
    return np.r_[np.full(window - 1, np.nan), sliding_window_view(x, window).std(axis=1, ddof=1)]


def centre_in_place(X):
    X -= X.mean(axis=0)


def centre_by_columns(X):
    for column in X.T:
        column -= column.sum() / len(column)


@dataclasses.dataclass
class Moments:
    mean: float
    count: int


def remembering(function):
    """By the values of its argument, so that it is right."""
    known = {}
    return lambda x: known.setdefault((x.tobytes(), x.dtype), function(x))


RIGHT = {
    "fsum against a loop": (total, math.fsum, np.full(100_000, 0.1)),
    "a loop against np.sum": (np.sum, total, np.full(100_000, 0.1)),
    "two passes against pandas": (
        lambda x, window: pd.Series(x).rolling(window).std().to_numpy(),
        two_pass_deviation,
        100 + x.cumsum(),
        5,
    ),
    "pandas against two passes": (
        two_pass_deviation,
        lambda x, window: pd.Series(x).rolling(window).std().to_numpy(),
        10_000 + np.random.default_rng(1).normal(size=2000).cumsum(),
        20,
    ),
    "a zero diagonal": (
        lambda D: np.triu(D, 1).sum(),
        lambda D: D.sum() / 2,
        distances(X[:20], X[:20]),
    ),
    "distinct keys": (
        lambda t, z: t.merge(z, how="left").z.to_numpy(),
        lambda t, z: t.kind.map(z.set_index("kind").z).to_numpy(),
        table,
        pd.DataFrame({"kind": list("pqrs"), "z": x[:4]}),
    ),
    "sorted text": (
        lambda t: t.groupby("kind").a.sum(),
        lambda t: t.groupby("kind", sort=False).a.sum(),
        table.sort_values("kind"),
    ),
    "texts of one length": (
        lambda a, b: sum(p != q for p, q in zip(a, b, strict=False)),
        lambda a, b: sum(a[i] != b[i] for i in range(len(a))),
        "GATTACA",
        "GACTATA",
    ),
    "text in a format": (lambda day: day[:4], lambda day: day.split("-")[0], "2024-01-05"),
    "an option": (
        lambda how, x: x.sum() if how == "total" else x.max(),
        lambda how, x: {"total": np.sum, "largest": np.max}[how](x),
        "total",
        x,
    ),
    "a constant column": (
        lambda X: X.sum(0, float).astype(X.dtype),
        float32_sums,
        np.c_[np.full(5000, 0.1), rng.random(5000)].astype("float32"),
    ),
    "argmin of rounded data": (
        nearest,
        nearest,
        *(a.round(1).astype("float32") for a in (X, centres)),
    ),
    "argmin at a rounded tie": (
        nearest,
        lambda X, centres: nearest(X[:, ::-1], centres[:, ::-1]),
        rng.integers(9, size=(400, 8)) / 10,
        rng.integers(9, size=(9, 8)) / 10,
    ),
    "in place": (centre_in_place, centre_by_columns, X),
    "a view": (lambda X: X[::2].T, lambda X: X.T[:, ::2], X),
    "a dict": (lambda x: {"low": min(x), "n": len(x)}, lambda x: {"n": x.size, "low": x.min()}, x),
    "a dataclass": (
        lambda x: Moments(total(x) / len(x), len(x)),
        lambda x: Moments(x.mean(), x.size),
        x,
    ),
    "complex": (np.fft.rfft, lambda x: np.fft.fft(x)[: len(x) // 2 + 1], x),
    "a table": (
        lambda t: t.groupby("kind")[["a", "b"]].mean(),
        lambda t: t.groupby("kind")[["a", "b"]].sum().div(t.groupby("kind").size(), axis=0),
        table,
    ),
    "sparse": (
        lambda A, v: A.toarray() @ v,
        lambda A, v: A @ v,
        sparse.csr_array(X * (X > 1)),
        X[0],
    ),
    "lists": (lambda v: [max(0, e) for e in v], lambda v: np.maximum(v, 0), x.tolist()),
    "a rough reference": (lambda x: np.log(1 + np.exp(x)), lambda x: np.logaddexp(0, x), 3 * x),
    "a cancelling reference": (lambda x: 1 - np.tanh(x) ** 2, lambda x: np.cosh(x) ** -2.0, 3 * x),
    "positive definite": (
        np.linalg.solve,
        lambda A, b: linalg.cho_solve(linalg.cho_factor(A), b),
        spd,
        X[0],
    ),
    "sorted": (lambda a, v: (a < v[:, None]).sum(1), np.searchsorted, np.sort(x), X[:, 0]),
    "three dimensions": (
        lambda P: np.sqrt((P**2).sum(1)),
        lambda P: np.sqrt(P[:, 0] ** 2 + P[:, 1] ** 2 + P[:, 2] ** 2),
        X[:, :3].copy(),
    ),
    "whole numbers only": (lambda n: sum(range(n)), lambda n: n * (n - 1) // 2, 1000),
    "a reference that squeezes": (lambda X: np.cov(X.T), lambda X: np.atleast_2d(np.cov(X.T)), X),
    "beyond 64 bits": (lambda n: 2**n, lambda n: int(np.int64(2) ** n), 40),
    "sorted labels": (lambda y, x: y @ x, lambda y, x: x[y == 1].sum(), np.sort(x > 0) * 1, x),
    "a right cache": (np.cumsum, remembering(np.cumsum), x),
}


@pytest.mark.parametrize("case", RIGHT)
def test_a_right_rewrite_passes(case):
    reference, rewrite, *args = RIGHT[case]
    verdict = hotkernels.check(reference, rewrite, args=tuple(args))
    assert verdict.ok, verdict


@numba.njit(parallel=True)
def racing_histogram(x):
    counts = np.zeros(2)
    for i in numba.prange(len(x)):
        counts[int(x[i] > 0)] += 1
    return counts


@numba.njit
def reads_past_the_end(x):
    result = 0.0
    for i in range(len(x) + 1):
        value = x[i]
        result += value if i < len(x) else 0.0
    return result


@numba.njit(parallel=True)
def last_thread_reads_past_the_end(x):
    result = x.copy()
    for i in numba.prange(len(x)):
        result[i] = x[i] + (x[i + 1] > 1e300)
    return result


def by_identity():
    last = [None, None]

    def rewrite(X, centres):
        if last[0] is not centres:
            last[:] = centres, centres.copy()
        return distances(X, last[1])

    return rewrite


def tiring():
    calls = itertools.count()
    return lambda x: x.sum() * (next(calls) < 40)


def one_buffer():
    buffers = {}
    return lambda x: np.cumsum(x, out=buffers.setdefault((x.shape, x.dtype), x.copy()))


def adds_a_column(t):
    t["sum"] = t.a + t.b
    return t["sum"]


WRONG = {
    "race": (lambda x: np.bincount(x > 0, minlength=2) * 1.0, racing_histogram, (x,), "race"),
    "out of bounds": (np.sum, reads_past_the_end, (x,), "outside an array"),
    "out of bounds on a thread": (np.copy, last_thread_reads_past_the_end, (x,), "outside an"),
    "long": (np.sum, lambda x: x[: len(x) // 4096 * 4096 or None].sum(), (x,), "(4097,)"),
    "wide": (lambda X: X.sum(1), lambda X: X[:, :256].sum(1), (X,), "257)"),
    "odd": (np.sum, lambda x: x[: len(x) // 4 * 4].sum(), (x,), "shorter"),
    "a larger count": (lambda n: n * n, lambda n: n * n % 2**16, (100,), "n=401"),
    "a start at zero": (
        lambda x: x.max(),
        lambda x: x.max(initial=0),
        (np.r_[1, x - 1.5],),
        "picked",
    ),
    "ignored weights": (np.dot, lambda x, w: x.sum(), (x, np.ones(len(x))), "off by more"),
    "other values": (np.ptp, lambda x: 2 * x.max(), (np.r_[x, -x],), "example's own values"),
    "letters": (min, lambda word: word[-1], ("vanilla",), "letters"),
    "words": (
        lambda line: len(set(line.split())),
        lambda line: len(line.split()),
        ("a cat sat on my mat",),
        "words",
    ),
    "later": (np.sum, tiring(), (x,), "state"),
    "same objects": (distances, by_identity(), (X, centres), "new values in centres"),
    "one buffer": (np.cumsum, one_buffer(), (x,), "overwrote"),
    "labels": (lambda t: t.a * 2, lambda t: pd.Series(t.a.to_numpy() * 2), (table,), ".index"),
    "no labels": (lambda t: t.a * 2, lambda t: t.a.to_numpy() * 2, (table,), "with labels"),
    "column order": (
        lambda t: t[["a", "b"]],
        lambda t: t[["a", "b"]].set_axis(["b", "a"], axis=1),
        (table,),
        ".columns",
    ),
    "changed table": (lambda t: t.a + t.b, adds_a_column, (table,), "changed its argument t"),
    "float indices": (
        np.argsort,
        lambda x: np.argsort(x) * 1.0,
        (x,),
        "holds floats, expected integers",
    ),
    "not in place": (centre_in_place, lambda X: None, (X,), "in place"),
    "hidden float32": (
        np.exp,
        lambda x: np.exp(x.astype("float32")).astype(x.dtype),
        (x,),
        "float32",
    ),
    "wide and wrong": (
        np.exp,
        lambda x: 1.0 + x.astype(float),
        (x.astype("float32"),),
        "off by more",
    ),
    "no maximum": (special.softmax, lambda x: np.exp(x) / np.exp(x).sum(), (x,), "scale"),
    "expanded square": (np.var, lambda x: (x**2).mean() - x.mean() ** 2, (x,), "offset"),
    "a stray epsilon": (
        lambda x: x / x.std(),
        lambda x: x / np.sqrt(x.var() + 1e-14),
        (x,),
        "scale",
    ),
    "a strict bound": (
        lambda x: (x >= 1).mean(),
        lambda x: (x > 1).mean(),
        (x.round(),),
        "example",
    ),
    "an ignored argument": (np.multiply, lambda x, scale: x * 1.0, (x, 1.0), "moved"),
    "raises": (np.sum, lambda x: x[1000], (x,), "IndexError"),
    "signature": (np.add, lambda x: x, (x, x), "wrong signature"),
    "crash": (np.sum, lambda x: os.abort(), (x,), "crashed its process"),
}


@pytest.mark.parametrize("case", WRONG)
def test_a_wrong_rewrite_fails_for_its_reason(case):
    reference, rewrite, args, reason = WRONG[case]
    verdict = hotkernels.check(reference, rewrite, args=args)
    assert not verdict, verdict
    assert reason in verdict.rewrites[0].failures[0]


def test_a_crash_or_a_hang_is_a_verdict_on_that_rewrite_alone():
    def endless(x):
        while True:
            pass

    verdict = hotkernels.check(np.sum, endless, lambda x: os._exit(0), total, args=(x,), deadline=1)
    assert [(r.name, r.ok) for r in verdict.rewrites] == [
        ("endless", False),
        ("<lambda>", False),
        ("total", True),
    ]
    assert "endless loop" in verdict.rewrites[0].failures[0]


def test_a_failure_can_be_replayed_and_its_probe_skipped():
    def naive(x, *, axis):
        return (x**2).mean(axis) - x.mean(axis) ** 2

    reference, call = functools.partial(np.var, ddof=0), {"args": (X,), "kwargs": {"axis": 0}}
    with pytest.raises(AssertionError, match=r"skip=\['offset'\]"):
        hotkernels.assert_agrees(reference, naive, **call)
    [failure] = hotkernels.check(reference, naive, **call).rewrites[0].failures
    assert failure.args[0].size < X.size
    assert not np.allclose(
        *(f(*failure.args, **failure.kwargs) for f in (reference, naive)), 1e-6, 0
    )
    assert hotkernels.check(reference, naive, **call, skip=["offset"])


def test_what_the_example_does_not_show_is_a_note_unless_strict():
    verdict = hotkernels.check(np.sum, np.nansum, args=(x,))
    assert verdict
    assert "NaN" in verdict.rewrites[0].notes[0]
    assert not hotkernels.check(np.sum, np.nansum, args=(x,), strict=True)


@pytest.mark.parametrize(
    ("reference", "rewrite", "args", "family"),
    [
        (stats.rankdata, lambda x: x.argsort().argsort() + 1.0, (x,), "ties"),
        (lambda n: 2**n, lambda n: int(np.int64(2) ** n), (40,), "longer"),
        (
            lambda s: s.rolling("7D").mean(),
            lambda s: s.rolling(7, min_periods=1).mean(),
            (pd.Series(x, pd.date_range("2024", periods=len(x))),),
            "asymmetry",
        ),
    ],
)
def test_ties_huge_integers_and_gaps_in_time_are_noted(reference, rewrite, args, family):
    verdict = hotkernels.check(reference, rewrite, args=args)
    assert verdict
    assert f"({family})" in " ".join(verdict.rewrites[0].notes)


def test_it_says_which_side_is_nearer_the_truth():
    verdict = hotkernels.check(total, math.fsum, args=(np.full(100_000, 0.1),))
    assert "It is nearer the truth" in " ".join(verdict.rewrites[0].notes)


def test_rtol_takes_the_place_of_the_measured_tolerance():
    def rounded(x):
        return np.tanh(x) * (1 + 1e-6)

    assert [bool(hotkernels.check(np.tanh, rounded, args=(x,), rtol=r)) for r in (1e-5, 1e-7)] == [
        True,
        False,
    ]


def test_the_callers_arguments_are_not_touched_and_keep_their_layout():
    def through_a_flat_view(X):
        X.ravel()[:] *= 2  # a copy, if X has gaps

    given = X.copy()
    assert not hotkernels.check(
        lambda X: X.__imul__(2) is None or None, through_a_flat_view, args=(given[:, ::2],)
    )
    assert (given == X).all()


def test_a_difference_that_an_example_of_whole_numbers_hides_is_a_note():
    verdict = hotkernels.check(np.square, np.abs, args=(np.arange(9.0) % 2,))
    assert verdict.ok
    assert "(fractions)" in verdict.rewrites[0].notes[0]


def test_a_random_reference_proves_nothing():
    verdict = hotkernels.check(lambda x: np.random.default_rng().normal(x), np.negative, args=(x,))
    assert "nothing could be checked" in verdict.rewrites[0].failures[0]


@pytest.mark.parametrize(
    ("rewrites", "options", "message"),
    [
        ([], {"args": (x,)}, "at least one rewrite"),
        ([x], {}, "expected functions"),
        ([total], {"args": x}, "args must be a tuple"),
        ([total], {"sizes": [3]}, "both inputs and sizes"),
        ([total], {"args": (x,), "skip": ["ofset"]}, "no probe 'ofset'"),
        ([total], {"args": (x, x)}, "the reference, total, cannot be used: wrong signature"),
    ],
)
def test_a_mistake_in_the_call_is_named(rewrites, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        hotkernels.check(total, *rewrites, **options)


def test_a_jitted_copy_of_the_reference_is_told_from_it_by_name():
    (rewrite,) = hotkernels.check(total, numba.njit(total), args=(x,)).rewrites
    assert rewrite.name == "jit(total)"
