"""What the reference did on one call, and the errors that its rounding explains."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from hotkernels.agreement import nested, tolerance, values
from hotkernels.agreement.arguments import contents, in_precision
from hotkernels.agreement.outcome import Outcome
from hotkernels.agreement.tolerance import Leaves, Rule, Shake
from hotkernels.kernel import Arguments
from hotkernels.runner import CallFailed

type Ask = Callable[[Arguments], Outcome]


class Expectation:
    """`allowed` holds the error that each numeric leaf may have, and grows with `look_closer`.

    A call that was derived from an `example` may also err by a rounding of that one's results,
    since the same intermediate values take part.
    """

    def __init__(
        self,
        ask: Ask,
        arguments: Arguments,
        names: list[str],
        rule: Rule,
        example: Expectation | None = None,
    ) -> None:
        self.arguments, self.names, self.rule, self._ask = arguments, names, rule, ask
        self._asked = in_precision(arguments, np.float64) if rule.in_float64 else arguments
        self.outcome = ask(self._asked)
        self.tree = {"result": self.outcome.result}
        # Code that works in place may rewrite any argument with what it held, but for rounding.
        if self.outcome.changed or (example and example.outcome.changed):
            held = zip(names, self._asked, strict=True)
            self.tree |= {
                n: values.plain(a) for n, a in held if contents(a)[0]
            } | self.outcome.changed
        self.leaves = self.leaves_of(self.outcome)
        self.numbers: Leaves = {
            path: array
            for path, leaf in self.leaves.items()
            if (array := np.asarray(leaf)).dtype.kind in "biufc"
        }
        floats = [array for array in contents(arguments)[0] if array.dtype.kind in "fc"]
        self.eps = tolerance.precision(*floats, *self.numbers.values())
        self.dtype = min(
            (a.dtype for a in floats), key=lambda d: -np.finfo(d).eps, default=np.dtype(float)
        )
        self.typical = {path: tolerance.typical(array) for path, array in self.numbers.items()}
        self._example, self.is_derived = example, example is not None
        self.ties_are_meant = not self.is_derived  # and no accident of deriving it
        self._terms = tolerance.terms_in(
            arguments, min((a.size for a in self.numbers.values()), default=1)
        )
        self.allowed = {} if self.outcome.raised else self._first_allowance()
        self.uncertainty: dict[str, Any] = dict.fromkeys(self.numbers, 0.0)  # of the reference
        self.shape_is_unstable = self.is_random = False
        # Begun only if needed: it refers back to this, which keeps large arrays from being freed.
        self._questions: Iterator[bool] | None = None

    def leaves_of(self, outcome: Outcome, given: Arguments | None = None) -> dict[str, Any]:
        """Under the reference's paths. Raises `Misfit` for another structure."""
        unchanged = dict(zip(self.names, given or self.arguments, strict=True))
        found = {"result": outcome.result, **outcome.changed}
        return {
            path: leaf
            for name, like in self.tree.items()
            for path, leaf in values.aligned(
                found[name] if name in found else values.plain(unchanged[name]), like, name
            )
        }

    def size(self, path: str) -> np.ndarray:
        return np.abs(self.numbers[path]) + self.typical[path]

    def look_closer(self) -> bool:
        """Asks the reference one more question. False if there is none left."""
        self._questions = self._questions or self._ask_more()
        with np.errstate(all="ignore"):
            return next(self._questions, False)

    def in_other_precision(self, ask: Ask | None = None) -> Leaves | None:
        """In the arguments' own if the answer is in float64, and otherwise in a higher one."""
        if self.eps > 1e-15:
            given = (
                self.arguments if self.rule.in_float64 else in_precision(self.arguments, np.float64)
            )
        elif self.rule.model:
            return None
        else:
            given = in_precision(self.arguments, np.longdouble)
        return self.answer(given, ask or self._ask)

    @np.errstate(all="ignore")
    def _first_allowance(self) -> dict[str, Any]:
        rule, floats = self.rule, {p: a for p, a in self.numbers.items() if a.dtype.kind in "fc"}
        exact: dict[str, Any] = dict.fromkeys(self.numbers, 0.0)
        if rule.is_fixed:
            return exact | {
                p: (rule.atol or 0) + (rule.rtol or 0) * np.abs(a) for p, a in floats.items()
            }
        if rule.model and len(self.tree) == 1:
            allowed = exact
        else:
            count = tolerance.roundings(self.eps, self._terms, self.arguments)
            floors = self._example.typical if self._example else {}
            sizes = {path: count * self.size(path) + 16 * floors.get(path, 0) for path in floats}
            allowed = exact | {path: self.eps * size for path, size in sizes.items()}
        if rule.model:
            modelled = rule.model(self.eps, self.outcome.result, *self._asked)
            parts = [leaf for _, leaf in nested.leaves(modelled)]
            paths = [path for path, _ in values.leaves(self.outcome.result, "result")]
            allowed |= dict(
                zip(paths, parts * len(paths) if len(parts) == 1 else parts, strict=True)
            )
        return {path: np.where(np.isfinite(error), error, 0) for path, error in allowed.items()}

    def _ask_more(self) -> Iterator[bool]:
        if self.rule.is_fixed and not self.is_derived:
            return
        if not self.rule.model or self.is_derived:
            for shake in tolerance.shakes(self._asked, self.eps, self.ties_are_meant):
                self._allow_movement(shake)
                yield True
        if not self.rule.is_fixed and (other := self.in_other_precision()):
            for path, gap in self._gaps(other).items():
                gap = np.where(np.isfinite(gap), gap, 0)
                self.allowed[path] = self.allowed[path] + 2 * gap
                self.uncertainty[path] = np.maximum(self.uncertainty[path], gap)
            yield True

    def _allow_movement(self, shake: Shake) -> None:
        moved = self.answer(shake.arguments, self._ask)
        if moved is None:
            self.shape_is_unstable |= shake.faithful
            return
        for path, gap in self._gaps(moved).items():
            if self.numbers[path].dtype.kind in "fc":
                jumped = ~(gap <= self.eps**0.25 * (self.size(path) + self._input_size()))
                self.is_random |= shake.arguments is self._asked and bool(jumped.any())
                smooth = np.where(jumped, 0, gap / shake.size)
                allowed = tolerance.from_movement(smooth, self.size(path), self.eps, self._terms)
                allowed *= not self.rule.is_fixed
                allowed = np.where(jumped & shake.faithful, tolerance.SAFETY * gap, allowed)
                self.uncertainty[path] = np.maximum(self.uncertainty[path], smooth)
            else:
                allowed = np.where((gap > 0) & shake.faithful, np.inf, 0)
            self.allowed[path] = np.maximum(self.allowed[path], allowed)

    def _input_size(self) -> float:
        floats = (array for array in contents(self.arguments)[0] if array.dtype.kind in "fc")
        return self.eps**0.5 * max(map(tolerance.typical, floats), default=0)

    def answer(self, given: Arguments, ask: Ask) -> Leaves | None:
        """The numbers of another call, if they pair up with these."""
        try:
            outcome = ask(given)
            found = {} if outcome.raised else self.leaves_of(outcome, given)
        except CallFailed, values.Misfit:
            return None
        answer = {path: np.asarray(found[path]) for path in self.numbers if path in found}
        return answer if found and all(a.dtype.kind in "biufc" for a in answer.values()) else None

    def _gaps(self, other: Mapping[str, np.ndarray]) -> Leaves:
        return {path: distance(other[path], array) for path, array in self.numbers.items()}


@np.errstate(all="ignore")
def distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """0 between equal infinities or two NaNs, and infinite between such a value and any other."""
    differs = (a != b) & ((a == a) | (b == b))
    gap = np.abs(np.subtract(a, b, dtype=np.result_type(a, b, float)))
    least = int({a.dtype.kind, b.dtype.kind} <= set("biu"))  # float64 rounds large integers
    return np.where(differs, np.where(gap == gap, np.maximum(gap, least), np.inf), 0).astype(float)
