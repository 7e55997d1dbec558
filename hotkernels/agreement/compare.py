"""Whether an outcome is the reference's."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hotkernels.agreement import values
from hotkernels.agreement.expectation import Expectation, distance
from hotkernels.agreement.outcome import Outcome
from hotkernels.results import Mismatch

_KINDS = {"b": "booleans", "i": "integers", "u": "integers", "f": "floats", "c": "complex numbers"}


@dataclass
class Finding:
    """`worst` is the largest error as a share of its tolerance, if values were compared."""

    worst: float | None = None
    mismatch: Mismatch | None = None
    unstable: bool = False  # the reference is, so nothing can be concluded
    keeps_half: bool = False  # of the digits that the reference keeps
    notes: list[str] = field(default_factory=list)
    broke: bool = False  # it raised, crashed or hung
    unsupported: bool = False
    outcome: Outcome | None = None  # None after a crash or a hang
    call: int = 1  # of those with the same arguments
    seconds: float = 0

    @classmethod
    def of_breakage(cls, error: Exception) -> Finding:
        return cls(mismatch=Mismatch(message=str(error)), broke=True)

    def is_as_bad_as(self, other: Finding) -> bool:
        same_kind = self.broke == other.broke and self.keeps_half <= other.keeps_half
        return bool(self.mismatch) and same_kind


def compare(outcome: Outcome, expectation: Expectation, same_dtypes: bool = False) -> Finding:
    if message := _misconduct(outcome, expectation):
        return Finding(mismatch=Mismatch(message=message))
    if outcome.raised:
        return Finding(notes=[f"Like the reference, it raised {outcome.raised.text}."])
    try:
        leaves = expectation.leaves_of(outcome)
        notes = [
            note for item in leaves.items() if (note := _type_note(*item, expectation, same_dtypes))
        ]
    except values.Misfit as misfit:
        while expectation.look_closer():
            pass
        return Finding(
            mismatch=Mismatch(message=str(misfit)), unstable=expectation.shape_is_unstable
        )
    if outcome.viewed and not expectation.outcome.viewed:
        notes.append(f"Its result shares memory with {outcome.viewed}; the reference's does not.")
    errors = {p: distance(np.asarray(leaves[p]), a) for p, a in expectation.numbers.items()}
    while (finding := _judged(errors, leaves, expectation)).mismatch and expectation.look_closer():
        pass
    if finding.mismatch and (odd := sorted(expectation.outcome.changed.keys() ^ outcome.changed)):
        side = "this" if odd[0] in outcome.changed else "the reference"
        finding.mismatch.cause = f"only {side} changes its argument {odd[0]} in place"
    finding.notes = notes
    return finding


def _misconduct(outcome: Outcome, expectation: Expectation) -> str | None:
    wanted = expectation.outcome
    if wanted.raised and not (outcome.raised and wanted.raised.kinds[0] in outcome.raised.kinds):
        did = f"raised {outcome.raised.text}" if outcome.raised else "returned"
        return f"{did}, where the reference raised {wanted.raised.text}"
    if outcome.raised and not wanted.raised:
        return f"raised {outcome.raised.text}"
    if extra := [name for name in outcome.changed if name not in expectation.tree]:
        return f"changed its argument {extra[0]}"
    if expectation.rule.own_memory and outcome.viewed:
        return f"returned memory of its argument {outcome.viewed}"
    shared = outcome.overwrote_earlier or (expectation.rule.own_memory and outcome.shares_earlier)
    if shared and not wanted.shares_earlier:
        return "returned the same memory from two calls, so the second overwrote the first"
    return None


def _type_note(path: str, leaf: Any, expectation: Expectation, same_dtypes: bool) -> str | None:
    """Raises `Misfit` for a type that will not do, and for text or objects that differ."""
    wanted, got = expectation.leaves[path], np.asarray(leaf)
    if path not in expectation.numbers:
        _require_equal(path, leaf, wanted)
        return None
    expected = expectation.numbers[path]
    kinds = _KINDS.get(got.dtype.kind), _KINDS[expected.dtype.kind]
    if kinds[0] is None and got.size:
        raise values.Misfit(f"{path} is {values.describe(leaf)}, where numbers were expected")
    # Python's own 0 comes from max(0, x) or a sum of nothing, among floats too.
    any_zero = (type(wanted) is int or expectation.is_derived) and not expected.any()
    widens = kinds in {("integers", "floats"), ("floats", "complex numbers")}
    if kinds[0] != kinds[1] and got.size and not (any_zero or widens):
        raise values.Misfit(f"{path} holds {kinds[0]}, expected {kinds[1]}")
    dtype = expectation.dtype if expectation.rule.in_float64 else expected.dtype
    typed = isinstance(leaf, np.ndarray | np.generic) and got.size
    if not typed or got.dtype == dtype or expected.dtype.kind != "f":
        return None
    if same_dtypes:
        raise values.Misfit(f"{path} has dtype {got.dtype}, expected {dtype}")
    return f"It gives {got.dtype} where {dtype} is expected."


def _require_equal(path: str, leaf: Any, wanted: Any) -> None:
    if not isinstance(wanted, np.ndarray):
        if not (bool(leaf == wanted) or (leaf != leaf and wanted != wanted)):
            raise values.Misfit(f"{path} is {values.shown(leaf)}, expected {values.shown(wanted)}")
    elif (differs := (leaf != wanted) & ((leaf == leaf) | (wanted == wanted))).any():
        at = np.unravel_index(differs.argmax(), wanted.shape)
        _require_equal(_element(path, at), leaf[at], wanted[at])


@np.errstate(all="ignore")
def _judged(
    errors: dict[str, np.ndarray], leaves: dict[str, Any], expectation: Expectation
) -> Finding:
    finding, worst, excused, count = Finding(keeps_half=True), 0.0, 0, 0
    for path, error in errors.items():
        count += error.size
        if not error.any():
            continue
        allowed = np.broadcast_to(expectation.allowed[path], error.shape)
        size, exact = expectation.size(path), expectation.numbers[path].dtype.kind in "biu"
        shares = np.where((error == 0) | np.isinf(allowed), 0, error / allowed)
        excused += int(((error > 0.01 * size) & (shares <= 1) & (allowed > 0.1 * size)).sum())
        if shares.max() > 1:
            uncertainty = np.maximum(
                expectation.uncertainty[path] + expectation.eps * size,
                allowed * expectation.rule.is_fixed,
            )
            lost = (shares > 1) & (
                exact | ~(error <= np.sqrt(uncertainty * size)) | np.isinf(error)
            )
            finding.keeps_half &= not lost.any()
        if shares.max() > worst:
            at = np.unravel_index(shares.argmax(), shares.shape)
            worst = float(shares[at])
            if worst > 1:
                got, wanted = np.asarray(leaves[path]), expectation.numbers[path]
                finding.mismatch = _mismatch(_element(path, at), got[at], wanted[at], allowed[at])
                finding.mismatch.cause = _likely_cause(
                    got, wanted, shares > 1, error / size, expectation.eps
                )
    finding.worst = worst
    finding.unstable = worst <= 1 and 2 * excused > count and not expectation.rule.is_fixed
    return finding


def _element(path: str, at: tuple) -> str:
    return path + (f"[{', '.join(map(str, at))}]" if at else "")


def _mismatch(element: str, got: Any, wanted: Any, allowed: float) -> Mismatch:
    if wanted.dtype.kind != "f" or got.dtype.kind == "c":
        return Mismatch(message=f"{element} is off: expected {wanted}, got {got}")
    return Mismatch(
        message="a value is off by more than rounding explains",
        element=element,
        expected=float(wanted),
        actual=float(got),
        tolerance=float(allowed),
    )


def _likely_cause(got: Any, wanted: Any, wrong: Any, relative: Any, eps: float) -> str | None:
    """From the pattern of the errors, if it shows one."""
    if wanted.dtype.kind == "f":
        if not np.isfinite(got[wrong]).any() and np.isfinite(wanted[wrong]).all():
            return "an overflow or underflow on the way, or a division by zero"
        if eps < 1e-15 and relative[wrong].max() < 1e-9:
            return "cancellation, a running sum or a close approximation; rtol can accept it"
        if eps < 1e-15 and relative[wrong].max() < 1e-6:
            return "a step in float32, a rounded constant or an approximation; rtol can accept it"
        ratios = got[wrong] / wanted[wrong]
        if wrong.sum() > 2 and ratios[0] and np.allclose(ratios, ratios[0], 1e-4, 0):
            return f"a constant factor of {ratios[0]:.6g}"
    if wrong.size > 3 and wrong.ndim and not wrong[: len(wrong) // 2].any() and wrong[-1].any():
        return "the last rows are skipped, as by a loop that stops early"
    return None
