"""The implementations that compete on a kernel: our forms, the bare @njit and the peers."""

import functools
import importlib.util
import inspect
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from bench import bare_njit
from bench.discovery import modules_with
from bench.peers import optional
from bench.sources import outline_of, source_of
from bench.subject import Subject, bind
from bench.worker import RemoteSubject, Worker
from impls.contracts import CONTRACTS, body_of
from reports import results

FORMS: dict[str, tuple[str, results.Role]] = {
    "loops": ("Loops", "reference"),
    "vectorized": ("NumPy", "baseline"),
    "numba": ("Numba", "fast"),
}
PEER_DEADLINE = 600


@dataclass(frozen=True)
class Column:
    """`users` marks code from a user's file, which may leave out float32."""

    record: results.Column
    subject: Subject
    traceable: bool = True
    users: bool = False


def own_columns(kernel: str) -> list[Column]:
    columns = []
    for form, (label, role) in FORMS.items():
        source = source_of(inspect.getfile(inspect.unwrap(body_of(form, kernel))), kernel)
        function = getattr(importlib.import_module(f"impls.{form}"), kernel)
        record = results.Column(name=form, label=label, role=role, source=source)
        columns.append(Column(record, Subject(function)))
    derived = results.Column(name="njit", label="Loops + @njit", role="derived")
    columns.insert(1, Column(derived, Subject(body_of("loops", kernel), bare_njit.prepare)))
    return columns


def peer_columns() -> list[tuple[str, Column]]:
    """(kernel, column) for the peers that are always installed."""
    return [
        (kernel, Column(_record(vars(peer), inspect.getfile(peer), kernel), subject))
        for peer in modules_with("LABEL", "bench.peers").values()
        for kernel, subject in _subjects(peer).items()
    ]


def optional_peer_columns(workers: list[Worker]) -> tuple[list[tuple[str, Column]], list[str]]:
    """The same for the optional peers, and the libraries that are missing. Adds to `workers`.

    Their files are read, not imported, so a run that leaves them out does not wait for them.
    """
    found, absent = [], []
    for file in sorted(Path(optional.__file__).parent.glob("[!_]*.py")):
        peer = outline_of(str(file))
        if importlib.util.find_spec(peer["REQUIRES"]) is None:
            absent.append(peer["LABEL"])
            continue
        worker = Worker(functools.partial(_host_peer, file.stem), PEER_DEADLINE)
        workers.append(worker)
        for kernel in CONTRACTS.keys() & peer.keys():
            record, subject = _record(peer, str(file), kernel), RemoteSubject(worker, kernel)
            found.append((kernel, Column(record, subject, traceable=False)))
    return found, absent


def _record(peer: dict[str, Any], file: str, kernel: str) -> results.Column:
    source = source_of(file, kernel)
    return results.Column(
        name=Path(file).stem, label=peer["LABEL"], role=peer["ROLE"], source=source
    )


def _subjects(peer: ModuleType) -> dict[str, Subject]:
    prepare = getattr(peer, "prepare", bind)
    return {
        name: Subject(getattr(peer, name), prepare) for name in CONTRACTS if hasattr(peer, name)
    }


def _host_peer(name: str) -> dict[str, Subject]:
    return _subjects(importlib.import_module(f"{optional.__name__}.{name}"))
