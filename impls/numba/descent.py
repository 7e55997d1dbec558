"""Gradients and sweeps from one compiled routine per model.

The routine, `add(X, y, order, size, scale, fresh, model, option, into)`, walks its rows in blocks
of `size` and adds `scale` times each block's summed gradient to `into`. If `into` is `fresh`, the
first block overwrites it, and the result is a gradient. With the model itself for `into`, and
blocks that are batches, it is SGD with the update fused in. An empty `order` means every row.
"""

from typing import Any

from impls import Array
from impls.numba.compiler import Function, inlined
from impls.numba.jobs import no_desks
from impls.numba.parameters import Parameters, add_scaled, empty_like
from impls.numba.threads import crew_for, run, share

LARGEST_FUSED_BATCH = 2048  # bounds the scratch
LEAST_SHARE = 24  # rows: fewer do not repay adding up the threads' gradients


@inlined
def gradient(
    add: Function,
    X: Array,
    y: Array,
    order: Array,
    size: int,
    work: int,
    model: Parameters,
    option: Any,
    into: Parameters,
) -> None:
    """The mean gradient. `work` is per row."""
    N = len(order) or len(X)
    crew, jobs = crew_for(N // LEAST_SHARE, N * work), []
    for number in range(len(crew) + 1):
        rows = share(N, number, crew)
        data = (X, y, order[rows]) if len(order) else (X[rows], y[rows], order)
        sums = _like(into) if number else into  # each thread has its own
        jobs.append((*data, size, 1 / N, True, model, option, sums))
    run(add, jobs, crew, N * work)
    for number in range(1, len(jobs)):
        _add_scaled(into, jobs[number][-1], 1.0)


@inlined
def sweep(
    add: Function,
    X: Array,
    y: Array,
    order: Array,
    size: int,
    work: int,
    model: Parameters,
    option: Any,
    batch_size: int,
    step: float,
) -> None:
    """Update the model in place."""
    long = batch_size > LARGEST_FUSED_BATCH
    if long or len(crew_for(batch_size // size, batch_size * work // 8)):
        slope = _like(model)
        for start in range(0, len(order), batch_size):
            gradient(add, X, y, order[start : start + batch_size], size, work, model, option, slope)
            _add_scaled(model, slope, -step)
        return
    whole = len(order) - len(order) % batch_size
    for rows in (order[:whole], order[whole:]):
        if len(rows):
            batch = min(batch_size, len(rows))
            job = X, y, rows, batch, -step / batch, False, model, option, model
            run(add, [job], no_desks(), len(rows) * work)


@inlined
def _like(model: Parameters) -> Parameters:
    return empty_like(model[0]), empty_like(model[1])


@inlined
def _add_scaled(totals: Parameters, more: Parameters, scale: float) -> None:
    add_scaled(totals[0], more[0], scale)
    add_scaled(totals[1], more[1], scale)
