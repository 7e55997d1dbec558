"""How a kernel is described to the suite: ours in `bench/kernels`, a user's in their own file."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Arguments = tuple[Any, ...]
Profile = Literal["quick", "default", "full"]


@dataclass(frozen=True)
class Size:
    """One timed input: `Kernel.inputs(rng, n, **shape)` makes it.

    Sizes with the same `shape` form one series over `n`. `profile` is the shortest run that times
    it. `showcase` marks the size that the default run also times in float32 and on all cores.
    `held_out` marks an odd shape, kept out of the default run and averaged apart.
    """

    n: int
    shape: Mapping[str, Any] = field(default_factory=dict)
    profile: Profile = "quick"
    showcase: bool = False
    held_out: bool = False


@dataclass(frozen=True)
class HardCase:
    """A small input that a plausible mistake gets wrong. `probes` names that mistake."""

    name: str
    probes: str
    inputs: Callable[[np.random.Generator, np.dtype], Arguments]


@dataclass(frozen=True)
class Work:
    """The least that a call must do: arithmetic operations, and bytes to and from memory.

    `functions` counts evaluations of "exp", "tanh" and "sincos" (both of one angle).
    """

    flops: float
    bytes: float
    functions: Mapping[str, float] = frozendict()


@dataclass(frozen=True)
class Kernel:
    """Everything that is needed to check and time one computation.

    `inputs(rng, n, **shape)` and hard cases return all positional arguments, in float64; the suite
    rounds them to the dtype under test. `tolerance(eps, expected, *arguments)` returns the error
    allowed in each element, nested like the result; without it the suite measures how sensitive
    the reference is to rounding. `work(*arguments)` places the kernel on the roofline.

    Our kernels find `reference` and `forms` in `impls` by name. A user's kernel gives them here,
    and its first form is the baseline. `skip` names probes that do not suit it.
    """

    name: str
    inputs: Callable[..., Arguments]
    sizes: Sequence[Size]
    hard_cases: Sequence[HardCase] = ()
    tolerance: Callable[..., Any] | None = None
    work: Callable[..., Work] | None = None
    reference: Callable[..., Any] | None = None
    forms: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    skip: Collection[str] = ()


def example_size(sizes: Sequence[Size]) -> Size:
    """The one to derive probes from: the smallest that is long enough to show some variety."""
    return min(sizes, key=lambda size: (size.n < 16, abs(size.n - 16)))


def parameter_names(function: Any) -> list[str]:
    """Of those that can be given by position, as far as they are known."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except TypeError, ValueError:
        return []
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
