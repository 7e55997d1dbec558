"""A user's file: implementations of our kernels, and kernels of their own.

The file runs in a worker only. This process gets stand-ins that call into it.
"""

import dataclasses
import functools
import inspect
import sys
import types
from pathlib import Path
from typing import Any

from hotkernels import results
from hotkernels.checks import Implementation
from hotkernels.kernel import HardCase, Kernel
from hotkernels.runner import CallFailed, Runner, explain
from hotkernels.worker import RemoteRunner, Worker
from impls.contracts import CONTRACTS

from .sources import source_of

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
class UserFile:
    kernels: list[UserKernel]
    columns: list[tuple[str, Implementation]]


def open_file(path: Path, label: str, deadline: float, workers: list[Worker]) -> UserFile:
    """Raises `CallFailed` with a plain message if the file cannot be used. Adds to `workers`."""
    if not path.is_file():
        raise CallFailed("no such file")
    file = str(path.resolve())
    worker = Worker(functools.partial(_host, file), deadline, file)
    workers.append(worker)
    described, offered = worker.call("catalogue", "__call__")
    columns = []
    for kernel, form, role, source in offered:
        name = f"{label}:{form}" if form else label
        record = results.Column(name=name, label=name, role=role, source=source)
        columns.append(
            (kernel, Implementation(record, RemoteRunner(worker, (kernel, form)), users=True))
        )
    return UserFile([_connected(each, worker) for each in described], columns)


def _host(file: str) -> dict:
    module = _execute(file)
    hosted: dict = {}
    described, offered = [], []

    def offer(kernel: str, form: str, role: str, function: Any, defined_as: str) -> None:
        if not callable(function):
            raise CallFailed(f"{form or kernel} must be a function, not {type(function).__name__}")
        hosted[kernel, form] = Runner(function, file=file)
        offered.append((kernel, form, role, source_of(file, defined_as)))

    for name in CONTRACTS:
        if name in vars(module):
            offer(name, "", "user", getattr(module, name), name)
    for kernel in (value for value in vars(module).values() if isinstance(value, Kernel)):
        _validate(kernel)
        forms = {"reference": kernel.reference, **kernel.forms}
        for place, (form, function) in enumerate(forms.items()):
            role = ("reference", "baseline", "user")[min(place, 2)]
            offer(kernel.name, form, role, function, getattr(function, "__name__", ""))
        described.append(_hosted_description(kernel, hosted))
    if not offered:
        raise CallFailed(f"defines no Kernel and none of the kernel names: {', '.join(CONTRACTS)}")
    return hosted | {"catalogue": lambda: (described, offered)}


def _execute(file: str) -> types.ModuleType:
    """From the source itself: a cached .pyc can miss an edit made within the same second."""
    module = sys.modules["hotkernels_user_file"] = types.ModuleType("hotkernels_user_file")
    module.__file__ = file
    sys.path.append(str(Path(file).parent))
    try:
        code = compile(Path(file).read_bytes(), file, "exec", dont_inherit=True)
    except SyntaxError as error:
        raise CallFailed(f"syntax error on line {error.lineno}: {error.msg}") from None
    try:
        exec(code, vars(module))
    except ImportError as error:
        if str(error.name).partition(".")[0] not in ("bench", "reports"):
            raise
        raise CallFailed(f"{explain(error, file)}. {_UPGRADE}") from error
    return module


def _validate(kernel: Kernel) -> None:
    if kernel.name in CONTRACTS:
        raise CallFailed(f"{kernel.name} is one of our kernels: give your Kernel another name")
    if kernel.reference is None or not kernel.sizes:
        raise CallFailed(f"Kernel {kernel.name!r} needs a reference function and at least one Size")
    if "reference" in kernel.forms:
        raise CallFailed(f"Kernel {kernel.name!r} has a form named 'reference': rename it")


_CALLABLES = ("inputs", "reference", "tolerance", "work")


def _hosted_description(kernel: Kernel, hosted: dict) -> UserKernel:
    """A copy that can cross the pipe: each function stays here, and leaves its key behind."""

    def leave(function: Any) -> Any:
        if function is None:
            return None
        key = len(hosted)
        hosted[key] = lambda arguments, options: function(*arguments, **options)
        return key

    assert kernel.reference
    hard_cases = [
        HardCase(case.name, case.probes, leave(case.inputs)) for case in kernel.hard_cases
    ]
    functions = [getattr(kernel, field) for field in _CALLABLES]
    keys = dict(zip(_CALLABLES, map(leave, functions), strict=True))
    return UserKernel(
        dataclasses.replace(kernel, hard_cases=hard_cases, forms={}, **keys),
        list(inspect.signature(kernel.reference).parameters),
        inspect.getdoc(kernel.reference) or "",
        repr((kernel.sizes, [case.name for case in hard_cases], list(map(_code_of, functions)))),
    )


def _code_of(function: Any) -> str:
    return inspect.getsource(function) if inspect.isfunction(function) else ""


def _connected(described: UserKernel, worker: Worker) -> UserKernel:
    def stand_in(key: Any) -> Any:
        if key is None:
            return None
        return lambda *arguments, **options: worker.call(key, "__call__", arguments, options)

    kernel = described.kernel
    hard_cases = [HardCase(c.name, c.probes, stand_in(c.inputs)) for c in kernel.hard_cases]
    functions = {field: stand_in(getattr(kernel, field)) for field in _CALLABLES}
    connected = dataclasses.replace(kernel, hard_cases=hard_cases, **functions)
    return dataclasses.replace(described, kernel=connected)
