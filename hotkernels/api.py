"""The referee in one call."""

import inspect
import itertools
import math
import pickle
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self, TypedDict, Unpack

import numpy as np

from hotkernels import shipping
from hotkernels.agreement.arguments import contents
from hotkernels.agreement.probes import require_families
from hotkernels.agreement.tolerance import Rule
from hotkernels.budget import progress
from hotkernels.checks import Implementation, Input, KernelChecks
from hotkernels.fingerprint import fingerprint, name_of, source_of, underlying
from hotkernels.kernel import Arguments, Size, example_size, parameter_names
from hotkernels.probing import Probing
from hotkernels.results import Case, Check, Column, Mismatch
from hotkernels.runner import CallFailed, Manner, guest_runners
from hotkernels.timing import conditions
from hotkernels.timing.case import time_case
from hotkernels.verdict import Benchmark, Failure, Function, Rewrite, Verdict
from hotkernels.worker import START_UP_SECONDS, GuestWorker, RemoteRunner

REFERENCE_DEADLINE = 600  # seconds, on the user's own calls
BLOCKS = 5, 12  # least and most
SECONDS_A_SIZE = 4  # which set the number of blocks
BUSY = "Other programs were using the cores, which slows threaded code most. Time it again."


class Options(TypedDict, total=False):
    args: tuple
    kwargs: Mapping[str, Any]
    inputs: Callable[..., Any]
    sizes: Sequence[int | Size]
    rtol: float
    atol: float
    skip: Collection[str]
    strict: bool
    deadline: float


def check(reference: Function, *rewrites: Function, **options: Unpack[Options]) -> Verdict:
    """Whether each rewrite does what the reference does, on your calls and on probes of them.

    Give one example call as `args` and `kwargs`, or `inputs(rng, n)` and `sizes`. `rtol` and `atol`
    replace the measured tolerance, `skip` names probes to leave out, and `strict` makes every
    difference a failure. A call that takes `deadline` seconds longer than it should is a hang.
    """
    with _Trial(reference, rewrites, **options) as trial:
        trial.check()
        return Verdict(trial.rewrites(), trial.checks.result)


def assert_agrees(reference: Function, *rewrites: Function, **options: Unpack[Options]) -> Verdict:
    """`check`, raising AssertionError unless every rewrite agrees."""
    __tracebackhide__ = True
    verdict = check(reference, *rewrites, **options)
    if not verdict:
        raise AssertionError(f"not every rewrite agrees with the reference\n\n{verdict}")
    return verdict


def benchmark(reference: Function, *rewrites: Function, **options: Unpack[Options]) -> Benchmark:
    """`check`, then time the reference and the rewrites that agree, in turns and on all cores."""
    started, began = datetime.now(UTC).isoformat(timespec="seconds"), time.monotonic()
    with _Trial(reference, rewrites, **options) as trial:
        trial.check()
        trial.time()
        return Benchmark(trial.rewrites(), trial.checks.result, started, time.monotonic() - began)


class _Trial(ExitStack):
    """Each function is checked in a process of its own. All are timed in one, on equal terms."""

    def __init__(
        self,
        reference: Function,
        rewrites: Sequence[Function],
        *,
        args: tuple | None = None,
        kwargs: Mapping[str, Any] | None = None,
        inputs: Callable[..., Any] | None = None,
        sizes: Sequence[int | Size] | None = None,
        rtol: float | None = None,
        atol: float | None = None,
        skip: Collection[str] = (),
        strict: bool = False,
        deadline: float = 10,
    ) -> None:
        super().__init__()
        _require_usable(reference, rewrites, rtol, atol)
        self._functions = dict(
            zip(_names([reference, *rewrites]), (reference, *rewrites), strict=True)
        )
        self._skip, self._strict, self._deadline = require_families(skip), strict, deadline
        self._keywords, self._calls = tuple(kwargs or ()), _calls(args, kwargs or {}, inputs, sizes)
        self._baseline, *self._rewrites = self._functions
        count = len(self._calls[0][1]) - len(self._keywords)
        positional = itertools.chain(
            parameter_names(reference)[:count],
            map("args[{}]".format, itertools.count(len(parameter_names(reference)))),
        )
        names = [*itertools.islice(positional, count), *self._keywords]
        description = inspect.getdoc(underlying(reference)) or ""
        self.checks = KernelChecks(self._baseline, names, description, Rule(rtol=rtol, atol=atol))
        self.checks.save_failure = self._keep_failure
        self._failed_on: dict[str, Arguments] = {}
        self._probings: dict[str, Probing] = {}
        self._inputs: list[Input] = []

    def __enter__(self) -> Self:
        shipped = {name: _shipped(name, function) for name, function in self._functions.items()}
        with ExitStack() as stack:

            def worker(names: Collection[str], checking: bool) -> GuestWorker:
                load = partial(
                    guest_runners, {name: shipped[name] for name in names}, self._keywords
                )
                return stack.enter_context(
                    closing(GuestWorker(load, self._deadline, checking, START_UP_SECONDS))
                )

            self._timing = worker(shipped, checking=False)
            self._timing.use_threads(conditions.all_cores())
            self._checking = {name: worker([name], checking=True) for name in shipped}
            for name, function in self._functions.items():
                role: Any = "reference" if name == self._baseline else "user"
                record = Column(
                    name=name,
                    label=name,
                    role=role,
                    source=source_of(function),
                    fingerprint=fingerprint(function),
                )
                checker = RemoteRunner(self._checking[name], name)
                self.checks.add(
                    Implementation(record, RemoteRunner(self._timing, name), checker=checker)
                )
            for name in list(shipped)[:2]:  # so that they start side by side
                self._checking[name].launch()
            self.push(stack.pop_all())
        return self

    def check(self) -> None:
        checks, reference = self.checks, self.checks.columns[self._baseline].checker
        assert reference
        try:
            for size, arguments in self._calls:
                expectation = checks.expect(checks.asking(reference, REFERENCE_DEADLINE), arguments)
                name = "example" if len(self._calls) == 1 else f"size {size.n:,}"
                self._inputs.append(Input(name, "the call as given", expectation, Manner(calls=2)))
        except CallFailed as error:
            raise ValueError(f"the reference, {self._baseline}, cannot be used: {error}") from None
        sizes = [size for size, _ in self._calls]
        example = self._inputs[sizes.index(example_size(sizes))]
        slowest = max(given.expectation.outcome.seconds for given in self._inputs)
        for worker in (self._timing, *self._checking.values()):
            worker.deadline += 20 * slowest
        for name in self._rewrites:
            probing = self._probings[name] = Probing(
                checks, name, reference, example.expectation, self._skip, self._strict
            )
            if all(map(probing.admits, self._inputs)):
                probing.run()
            self._require_evidence(name)
            self._checking[name].close()
        self._checking[self._baseline].close()

    def time(self) -> None:
        checks = self.checks
        for (size, _), checked in progress(
            list(zip(self._calls, self._inputs, strict=True)), "timing"
        ):
            series = ", ".join(f"{key}={value}" for key, value in size.shape.items())
            case = Case(
                id="-".join(filter(None, [series, f"n{size.n}"])),
                series=series,
                n=size.n,
                dtype=checked.expectation.dtype.name,
                threads=conditions.all_cores(),
                reference="user",
            )
            # Without bounds checks it is other machine code, so it must agree again.
            given, seconds = replace(checked, hard=False), 0.0
            for name in self._functions:
                if not checks.failures(name):
                    finding = checks.judge(name, given)
                    if name != self._baseline or not finding.mismatch:
                        checks.record(name, given, finding)
                    seconds += finding.seconds
                if checks.failures(name):
                    case.untimed[name] = "disagrees"
            entrants = dict.fromkeys(name for name in self._functions if name not in case.untimed)
            blocks = min(max(int(SECONDS_A_SIZE / (2 * seconds + 1e-9)), BLOCKS[0]), BLOCKS[1])
            time_case(checks, given, case, entrants, blocks)
        if conditions.is_busy():
            for name in filter(lambda name: not checks.failures(name), self._rewrites):
                checks.note(name, BUSY)

    def rewrites(self) -> list[Rewrite]:
        return [
            Rewrite(
                name,
                self._functions[name],
                [self._failure(name, failed) for failed in self.checks.failures(name)],
                self.checks.result.notes.get(name, []),
                dict(self._probings[name].tried),
                dict(self._probings[name].dropped),
            )
            for name in self._rewrites
        ]

    def _require_evidence(self, name: str) -> None:
        result = self.checks.result
        if all(
            c.status == "unsupported" for c in result.checks_of(self.checks.columns[name].record)
        ):
            message = "nothing could be checked: the reference is random or unstable on every call"
            result.checks.append(
                Check(
                    column=name,
                    case="all",
                    dtype="any",
                    hard=True,
                    status="error",
                    mismatch=Mismatch(message=message),
                )
            )

    def _keep_failure(self, name: str, _: Check, arguments: Arguments) -> None:
        self._failed_on[name] = arguments

    def _failure(self, name: str, failed: Check) -> Failure:
        arguments = self._failed_on.get(name, self._calls[0][1])
        count = len(arguments) - len(self._keywords)
        replay = (
            f"with failure = verdict.rewrites[{self._rewrites.index(name)}].failures[0], "
            "call it on (*failure.args, **failure.kwargs)"
        )
        failure = Failure(failed.model_copy(update={"replay": replay}).explanation)
        failure.probe, failure.args = failed.case, shipping.copied(arguments[:count])
        failure.kwargs = shipping.copied(dict(zip(self._keywords, arguments[count:], strict=True)))
        return failure


def _require_usable(
    reference: Function, rewrites: Sequence[Function], *tolerances: float | None
) -> None:
    if not rewrites:
        raise TypeError("give a reference and at least one rewrite of it")
    for function in (reference, *rewrites):
        if not callable(function):
            raise TypeError(
                f"expected functions, then args=(…), but got a {type(function).__name__}"
            )
    if not all(value is None or 0 <= value < math.inf for value in tolerances):
        raise ValueError("rtol and atol must be finite and not negative")


def _calls(
    args: Any, kwargs: Mapping[str, Any], inputs: Any, sizes: Any
) -> list[tuple[Size, Arguments]]:
    """Keyword arguments come last, by position."""
    if inputs is None and sizes is None:
        if not isinstance(args, tuple) and not (args is None and kwargs):
            raise TypeError(
                f"args must be a tuple, such as args=(X,), not {type(args).__name__}; "
                "or give inputs and sizes"
            )
        arguments = (*(args or ()), *kwargs.values())
        length = max((len(array) for array in contents(arguments)[0] if array.ndim), default=1)
        return [(Size(length), arguments)]
    if args is not None or inputs is None or sizes is None or not len(sizes):
        raise TypeError("give either args, or both inputs and sizes")
    calls = []
    for size in sorted(
        (Size(int(s)) if not isinstance(s, Size) else s for s in sizes), key=lambda s: s.n
    ):
        made = inputs(np.random.default_rng(size.n), size.n, **size.shape)
        calls.append((size, (*(made if isinstance(made, tuple) else [made]), *kwargs.values())))
    return calls


def _names(functions: Sequence[Function]) -> list[str]:
    """Where they repeat, a jitted one says so, and others are numbered."""
    seen, names = Counter[str](), []
    for function in functions:
        if seen[name := name_of(function)] and hasattr(function, "py_func"):
            name = f"jit({name})"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return names


def _shipped(name: str, function: Function) -> bytes:
    """As it is in memory if possible, and otherwise by the name under which to import it."""
    module = shipping.users_module(getattr(underlying(function), "__module__", None))
    for by_value in ([module] if module else [], []):
        try:
            return shipping.dumps(function, by_value)
        except (pickle.PicklingError, TypeError) as error:
            cause = error
    raise TypeError(f"{name} cannot be sent to the process that checks it: {cause}")
