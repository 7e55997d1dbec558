"""The implementations that compete on a kernel: our forms, the bare @njit and the peers."""

import functools
import importlib
import inspect
import pkgutil
from dataclasses import dataclass
from types import ModuleType

from bench import bare_njit
from bench.discovery import modules_with
from bench.peers import optional
from bench.sources import source_of
from bench.subject import Subject, bind
from bench.worker import Catalogue, RemoteSubject, Worker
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
        source = source_of(inspect.getfile(body_of(form, kernel)), kernel)
        function = getattr(importlib.import_module(f"impls.{form}"), kernel)
        record = results.Column(name=form, label=label, role=role, source=source)
        columns.append(Column(record, Subject(function)))
    derived = results.Column(name="njit", label="Loops + @njit", role="derived")
    columns.insert(1, Column(derived, Subject(body_of("loops", kernel), bare_njit.prepare)))
    return columns


def peer_columns() -> list[tuple[str, Column]]:
    """(kernel, column) for the peers that are always installed."""
    return [
        pair for module in modules_with("LABEL", "bench.peers").values() for pair in _of(module)
    ]


def optional_peer_columns(workers: list[Worker]) -> tuple[list[tuple[str, Column]], list[str]]:
    """The same for the optional peers, and the libraries that are missing. Adds to `workers`."""
    found, absent = [], []
    for info in pkgutil.iter_modules(optional.__path__):
        worker = Worker(functools.partial(_host_peer, info.name), PEER_DEADLINE)
        workers.append(worker)
        offered = worker.call("catalogue", "read")
        if isinstance(offered, str):
            absent.append(offered)
            continue
        for kernel, record, traceable in offered:
            found.append((kernel, Column(record, RemoteSubject(worker, kernel), traceable)))
    return found, absent


def _of(peer: ModuleType) -> list[tuple[str, Column]]:
    name, prepare = peer.__name__.rpartition(".")[2], getattr(peer, "prepare", bind)
    columns = []
    for kernel in CONTRACTS.keys() & vars(peer).keys():
        source = source_of(inspect.getfile(peer), kernel)
        record = results.Column(name=name, label=peer.LABEL, role=peer.ROLE, source=source)
        subject = Subject(getattr(peer, kernel), prepare)
        columns.append((kernel, Column(record, subject, getattr(peer, "TRACEABLE", True))))
    return columns


def _host_peer(name: str) -> dict:
    try:
        columns = _of(importlib.import_module(f"{optional.__name__}.{name}"))
    except ModuleNotFoundError as error:
        return {"catalogue": Catalogue(error.name)}
    offered = [(kernel, column.record, column.traceable) for kernel, column in columns]
    return {"catalogue": Catalogue(offered), **{k: column.subject for k, column in columns}}
