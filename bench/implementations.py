"""The implementations that compete on a kernel: our forms, the bare @njit and the peers."""

import functools
import importlib.util
import inspect
import platform
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy
import scipy.linalg

from hotkernels import results
from hotkernels.checks import Implementation
from hotkernels.runner import Runner
from hotkernels.worker import RemoteRunner, Worker
from impls.contracts import CONTRACTS

from . import bare_njit, everyday
from .code_size import lines_of
from .discovery import modules_with
from .everyday_rungs import with_vector_math
from .machine.facts import blas_of
from .peer_runner import PeerRunner
from .peers import optional
from .sources import outline_of, source_of

FORMS: dict[str, tuple[str, results.Role]] = {
    "loops": ("Loops", "reference"),
    "njit": ("Loops + @njit", "derived"),
    "vectorized": ("NumPy", "baseline"),
    "everyday": ("Everyday Numba", "everyday"),
    "vectormath": ("Everyday + vector math", "vectormath"),
    "numba": ("Numba", "fast"),
}
SAME_SOURCE = {"njit": "loops", "vectormath": "everyday"}
CHANGED_LINES = {
    "njit": "# The loops, with this above each function:\n@numba.njit",
    "vectormath": "# Everyday Numba, with this in place of math's functions and its own sigmoid:\n"
    "from impls.numba.vectormath import exp, log, sigmoid, tanh",
}
DEADLINE = 600
_PEERS = f"{__package__}.peers"


type Entries = list[tuple[str, Implementation]]  # each with its kernel's name


def own_forms(workers: list[Worker]) -> Entries:
    runners, found = _placed(_own_runners, workers), []
    for (kernel, form), runner in runners.items():
        label, role = FORMS[form]
        home = _home_of(form, kernel)
        source = CHANGED_LINES.get(form) or source_of(inspect.getfile(home), kernel)
        if form == "everyday":
            source = f"{_settings_of(home)}\n\n\n{source}"
        lines = lines_of(home.__name__, kernel)
        record = results.Column(name=form, label=label, role=role, source=source, lines=lines)
        found.append((kernel, Implementation(record, runner)))
    return found


def peers(workers: list[Worker]) -> Entries:
    """Those that are always installed."""
    found = []
    for name, peer in modules_with("LABEL", _PEERS).items():
        for kernel, runner in _placed(functools.partial(_peer_runners, name), workers).items():
            record = _record(vars(peer), inspect.getfile(peer), kernel)
            record.lines = lines_of(peer.__name__, kernel)
            found.append((kernel, Implementation(record, runner)))
    return found


def optional_peers(workers: list[Worker], full: bool) -> tuple[Entries, list[str]]:
    """Each in a worker, and the libraries that are missing.

    Their files are read, not imported, so a run that leaves them out does not wait for them.
    """
    found, absent = [], []
    for file in sorted(Path(optional.__file__).parent.glob("[!_]*.py")):
        peer = outline_of(str(file))
        if peer.get("FULL_ONLY") and not full:
            continue
        if importlib.util.find_spec(peer["REQUIRES"]) is None:
            absent.append(peer["LABEL"])
            continue
        workers.append(Worker(functools.partial(_optional_peer, file.stem), DEADLINE))
        for kernel in CONTRACTS.keys() & peer.keys():
            record, runner = _record(peer, str(file), kernel), RemoteRunner(workers[-1], kernel)
            found.append((kernel, Implementation(record, runner, traceable=False)))
    return found, absent


def name_blas(columns: list[Implementation]) -> None:
    """Of the tuned form's rivals. An optional peer is asked only if its worker is running."""
    ours = {role: blas_of(numpy) for role in ("baseline", *results.PEER_ROLES)}
    ours["everyday"] = blas_of(scipy)  # where Numba's np.dot goes
    for column in columns:
        if column.traceable:
            column.record.blas = ours.get(column.record.role)
        elif isinstance(column.runner, RemoteRunner) and column.runner.worker.is_running:
            column.record.blas = column.runner.worker.call("blas", "__call__")


def _placed[Key](load: Callable[[], dict[Key, Runner]], workers: list[Worker]) -> dict[Key, Runner]:
    """In this process, except on macOS, where BLAS keeps the thread count that it started with."""
    if platform.system() != "Darwin":
        return load()
    workers.append(Worker(load, DEADLINE))
    return {key: RemoteRunner(workers[-1], key) for key in load()}


def _own_runners() -> dict[tuple[str, str], Runner]:
    return {(kernel, form): _own_runner(form, kernel) for kernel in CONTRACTS for form in FORMS}


def _own_runner(form: str, kernel: str) -> Runner:
    match form:
        case "njit":
            return Runner(_kernel_in("loops", kernel).body, bare_njit.prepare)
        case "everyday":
            return Runner(getattr(everyday, kernel), bare_njit.bind_typed)
        case "vectormath":
            return Runner(with_vector_math(getattr(everyday, kernel)), bare_njit.bind_typed)
    return Runner(_kernel_in(form, kernel))


def _home_of(form: str, kernel: str) -> ModuleType:
    """The module in which its source is written."""
    form = SAME_SOURCE.get(form, form)
    return everyday if form == "everyday" else sys.modules[_kernel_in(form, kernel).body.__module__]


def _settings_of(module: ModuleType) -> str:
    """Its imports and constants, without which a copy of its functions would not run."""
    preamble = inspect.getsource(module).partition("\n\n\n")[0]
    return preamble.rpartition('"""')[2].strip()


def _kernel_in(form: str, kernel: str) -> Any:
    return getattr(importlib.import_module(f"impls.{form}"), kernel)


def _peer_runners(name: str) -> dict[str, Runner]:
    peer = importlib.import_module(f"{_PEERS}.{name}")
    return {kernel: PeerRunner(peer, kernel) for kernel in CONTRACTS if hasattr(peer, kernel)}


def _optional_peer(name: str) -> dict[str, Any]:
    blas = importlib.import_module(f"{_PEERS}.optional.{name}").blas
    return _peer_runners(f"optional.{name}") | {"blas": blas}


def _record(peer: dict[str, Any], file: str, kernel: str) -> results.Column:
    source = source_of(file, kernel)
    return results.Column(
        name=Path(file).stem, label=peer["LABEL"], role=peer["ROLE"], source=source
    )
