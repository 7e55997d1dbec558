"""Gradients and sweeps from one compiled routine per model.

The routine, `add(X, y, order, size, scale, fresh, model, option, into)`, walks its rows in blocks
of `size`; an empty `order` means every row. If `into` is `fresh`, it becomes `scale` times the
summed gradient. If not, each block sets it to the model plus that: with the model itself for
`into`, and blocks that are batches, this is SGD with the update fused in.
"""

from typing import Any

from impls import Array
from impls.numba.compiler import Function, inlined
from impls.numba.parameters import Parameters, add_scaled, copied, empty_like, with_aligned_rows
from impls.numba.threads import crew_for, run, run_alone, share

LARGEST_FUSED_BATCH = 2048  # bounds the scratch
LONG_SWEEP = 64  # rows, which repay a second copy of the weights
LEAST_SHARE = 24  # rows: fewer do not repay adding up the threads' gradients


@inlined
def gradient(
    add: Function,
    X: Array,
    y: Array,
    size: int,
    work: int,
    model: Parameters,
    option: Any,
    into: Parameters,
) -> None:
    """The mean gradient. `work` is per row."""
    crew = crew_for(len(X) // LEAST_SHARE, len(X) * work)
    _in_shares(add, (X, y, y[:0]), size, work, (model, option), into, crew)


@inlined
def sweep(
    add: Function,
    X: Array,
    y: Array,
    order: Array,
    size: int,
    work: int,
    start: Parameters,
    option: Any,
    batch_size: int,
    step: float,
) -> Parameters:
    """The new model."""
    # Threads cannot fuse the update, so where one thread could, they need more work than usual.
    fusable = batch_size <= LARGEST_FUSED_BATCH
    crew = crew_for(batch_size // size, batch_size * work // (3 if fusable else 1))
    shared = len(crew) > 0 or not fusable
    long = len(order) > max(batch_size, LONG_SWEEP)
    if len(order) == batch_size and not shared:  # one update can make the copy
        model = _like(start)
    else:
        weights = with_aligned_rows(start[0]) if long else copied(start[0])
        start = model = weights, copied(start[1])
    if shared:
        slope = _like(model)
        for first in range(0, len(order), batch_size):
            rows = order[first : first + batch_size]
            helpers = crew[: (len(rows) - 1) // size]  # a short last batch has fewer shares
            _in_shares(add, (X, y, rows), size, work, (model, option), slope, helpers)
            _add_scaled(model, slope, -step)
    else:
        whole = len(order) - len(order) % batch_size
        for rows in (order[:whole], order[whole:]):
            if len(rows):
                batch = min(batch_size, len(rows))
                job = X, y, rows, batch, -step / batch, False, start, option, model
                run_alone(add, job, len(rows) * work)
    return copied(model[0]) if long else model[0], model[1]


@inlined
def _in_shares(
    add: Function, data: tuple, size: int, work: int, model: tuple, into: Parameters, crew: Array
) -> None:
    (X, y, order), jobs = data, []
    N = len(order) or len(X)
    for number in range(len(crew) + 1):
        rows = share(N, number, crew)
        part = (X, y, order[rows]) if len(order) else (X[rows], y[rows], order)
        sums = _like(into) if number else into  # each thread has its own
        jobs.append((*part, size, 1 / N, True, *model, sums))
    run(add, jobs, crew, N * work)
    for number in range(1, len(jobs)):
        _add_scaled(into, jobs[number][-1], 1.0)


@inlined
def _like(model: Parameters) -> Parameters:
    return empty_like(model[0]), empty_like(model[1])


@inlined
def _add_scaled(totals: Parameters, more: Parameters, scale: float) -> None:
    add_scaled(totals[0], more[0], scale)
    add_scaled(totals[1], more[1], scale)
