"""Each kernel's signature, formula and argument checks, written once for all forms.

A contract is a function with the kernel's name. It returns the arguments as a form's body may
assume them: C-contiguous arrays of one floating type, and int64 labels that are in range. Only X
may be column-major instead.
"""

import functools
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from impls import Function
from impls.contracts.gaussian import nb_log_likelihood, qda_log_likelihood
from impls.contracts.linear import binary_gradient, softmax_gradient, softmax_sgd
from impls.contracts.mlp import mlp_forward, mlp_gradient, mlp_sgd
from impls.contracts.trig import trig_features

CONTRACTS: frozendict[str, Function] = frozendict(
    (contract.__name__, contract)
    for contract in (
        *(nb_log_likelihood, qda_log_likelihood),
        *(binary_gradient, softmax_gradient, softmax_sgd),
        *(mlp_forward, mlp_gradient, mlp_sgd),
        trig_features,
    )
)


class Checked[**P, R](Protocol):
    """A kernel. `unchecked` takes what its contract returns, and `body` is that as written."""

    unchecked: Callable[..., R]
    body: Callable[..., R]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


def checked[**P, R](
    contract: Callable[P, tuple],
    body: Callable[..., R],
    check: Function | None = None,
    compiled: bool = False,
) -> Checked[P, R]:
    """`body` behind its contract. `check` takes the contract's place if the body does the rest."""
    # Overflow and NaN are results here. Compiled code never warns of them.
    unchecked = body if compiled else np.errstate(all="ignore")(body)
    arguments_of = check or contract

    @functools.wraps(contract)
    def kernel(*args: Any, **kwargs: Any) -> R:
        return unchecked(*arguments_of(*args, **kwargs))

    kernel.__module__ = body.__module__.rpartition(".")[0]  # where pickle finds it
    vars(kernel).update(unchecked=unchecked, body=body)
    return kernel  # type: ignore[return-value]
