"""A user's file: implementations of known kernels, and kernels of their own.

The file runs in workers only. This process gets stand-ins that call into them.
"""

import dataclasses
import functools
import inspect
import sys
import types
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hotkernels.agreement.outcome import explain
from hotkernels.agreement.probes import require_families
from hotkernels.fingerprint import fingerprint, source_of, underlying
from hotkernels.kernel import HardCase, Kernel, parameter_names
from hotkernels.runner import CallFailed, Runner
from hotkernels.worker import GuestWorker, RemoteRunner, Worker

_CALLABLES = ("inputs", "tolerance", "work")
_UPGRADE = (
    "If you meant hotkernels' own module: `from bench.kernel import …` is now "
    "`from hotkernels import …`, and `bench.x` is `hotkernels.bench.x`"
)


@dataclasses.dataclass(frozen=True)
class UserKernel:
    kernel: Kernel
    parameters: list[str]
    description: str
    identity: str  # equal when two files describe the same job


@dataclasses.dataclass(frozen=True)
class Offer:
    """One function. `form` is empty for a version of a known kernel."""

    kernel: str
    form: str
    role: Any
    source: str
    fingerprint: str


class UserFile:
    """Raises `CallFailed` with a plain message if the file cannot be used. Adds to `workers`."""

    def __init__(
        self, path: Path, known: Sequence[str], deadline: float, workers: list[Worker]
    ) -> None:
        if not path.is_file():
            raise CallFailed("no such file")
        load = functools.partial(_host, path.resolve(), tuple(known))
        self._timing, self._checking = (
            GuestWorker(load, deadline),
            GuestWorker(load, deadline, checking=True),
        )
        workers += [self._timing, self._checking]
        described, self.offers = self._checking.call("catalogue", "__call__")
        self.kernels = [
            dataclasses.replace(each, kernel=self._connected(each.kernel)) for each in described
        ]

    def runners(self, kernel: str, form: str) -> tuple[Runner, Runner]:
        """One to time, and one to check."""
        return RemoteRunner(self._timing, (kernel, form)), RemoteRunner(
            self._checking, (kernel, form)
        )

    def _connected(self, kernel: Kernel) -> Kernel:
        def stand_in(key: Any) -> Any:
            return key and (
                lambda *given, **named: self._checking.call(key, "__call__", given, named)
            )

        return _with_functions(kernel, stand_in)


def _with_functions(kernel: Kernel, change: Any) -> Kernel:
    hard_cases = [
        HardCase(case.name, case.probes, change(case.inputs)) for case in kernel.hard_cases
    ]
    functions = {field: change(getattr(kernel, field)) for field in _CALLABLES}
    return dataclasses.replace(kernel, hard_cases=hard_cases, reference=None, forms={}, **functions)


def _host(file: Path, known: tuple[str, ...]) -> dict:
    module, hosted, offers, described = _execute(file), dict[Any, Any](), [], []

    def offer(kernel: str, form: str, role: str, function: Any) -> None:
        if not callable(function):
            raise CallFailed(f"{form or kernel} must be a function, not {type(function).__name__}")
        hosted[kernel, form] = Runner(function, guest=True)
        offers.append(Offer(kernel, form, role, source_of(function), fingerprint(function)))

    def leave(function: Any) -> int | None:
        """It stays here, and its key crosses the pipe."""
        if function is not None:
            hosted[len(hosted) + 1] = lambda given, named: function(*given, **named)
        return function and len(hosted)

    for name in known:
        if name in vars(module):
            offer(name, "", "user", getattr(module, name))
    for kernel in {id(v): v for v in vars(module).values() if isinstance(v, Kernel)}.values():
        _validate(kernel, known)
        offer(kernel.name, "reference", "reference", kernel.reference)
        for place, (form, function) in enumerate(kernel.forms.items()):
            if function is not kernel.reference:
                offer(kernel.name, form, "user" if place else "baseline", function)
        functions = [kernel.reference, *(getattr(kernel, field) for field in _CALLABLES)]
        described.append(
            UserKernel(
                _with_functions(kernel, leave),
                parameter_names(kernel.reference),
                inspect.getdoc(underlying(kernel.reference)) or "",
                repr(
                    (
                        kernel.sizes,
                        [case.name for case in kernel.hard_cases],
                        fingerprint(functions),
                    )
                ),
            )
        )
    if not offers:
        raise CallFailed(f"defines no Kernel and none of the kernel names: {', '.join(known)}")
    return hosted | {"catalogue": lambda: (described, offers)}


def _execute(file: Path) -> types.ModuleType:
    """From the source itself: a cached .pyc can miss an edit made within the same second."""
    root = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    sys.path[:0] = map(str, dict.fromkeys([root, Path.cwd()]))
    sys.path.append(str(file.parent))
    name = ".".join(file.with_suffix("").relative_to(root).parts)
    module = types.ModuleType(f"{name}_of_the_user" if name in sys.modules else name)
    module.__file__, module.__package__ = str(file), name.rpartition(".")[0]
    sys.modules[module.__name__] = module
    try:
        code = compile(file.read_bytes(), file, "exec", dont_inherit=True)
    except SyntaxError as error:
        raise CallFailed(f"syntax error on line {error.lineno}: {error.msg}") from None
    try:
        exec(code, vars(module))
    except ImportError as error:
        if str(error.name).partition(".")[0] not in ("bench", "reports"):
            raise
        raise CallFailed(f"{explain(error)}. {_UPGRADE}") from error
    return module


def _validate(kernel: Kernel, known: tuple[str, ...]) -> None:
    if kernel.name in known:
        raise CallFailed(f"{kernel.name} is one of our kernels: give your Kernel another name")
    if kernel.reference is None or not kernel.sizes:
        raise CallFailed(f"Kernel {kernel.name!r} needs a reference function and at least one Size")
    if "reference" in kernel.forms:
        raise CallFailed(f"Kernel {kernel.name!r} has a form named 'reference': rename it")
    require_families(kernel.skip)
