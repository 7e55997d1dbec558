"""Gathers the kernels and the columns of a run."""

import functools
import inspect
from collections.abc import Sequence
from pathlib import Path

import impls
from hotkernels.agreement import replay
from hotkernels.checks import Implementation
from hotkernels.described import DescribedChecks
from hotkernels.kernel import Arguments, parameter_names
from hotkernels.results import Check, Column
from hotkernels.runner import CallFailed, Runner
from hotkernels.user_file import UserFile
from hotkernels.worker import Worker
from impls import FORMS, loops
from impls.contracts import CONTRACTS
from impls.numba.compiler.cache import stamp_of

from . import bare_njit, implementations
from .kernels import KERNELS
from .kernels.draws import drawn_cases


class Suite:
    """Starts with our kernels and no columns. Close it to stop its workers."""

    def __init__(self) -> None:
        self.kernels: dict[str, DescribedChecks] = {}
        self.workers: list[Worker] = []
        self.problems: list[str] = []
        self.absent: list[str] = []
        self.files: dict[str, Path] = {}  # by column
        self._identities: dict[str, str] = {}  # of users' kernels
        for name, kernel in KERNELS.items():
            contract, body = CONTRACTS[name], getattr(loops, name).body
            self.kernels[name] = DescribedChecks(
                kernel,
                parameter_names(contract),
                inspect.getdoc(contract) or "",
                reference=Runner(body),
                compiled=Runner(body, bare_njit.prepare),
                draws=drawn_cases(kernel),
            )

    def add_own_forms(self) -> None:
        forms = implementations.own_forms(self.workers)
        stamps = {form: stamp_of(Path(impls.__file__).with_name(form)).hex() for form in FORMS}
        for _, column in forms:
            column.record.fingerprint = stamps.get(column.record.name)
        self._add(forms)

    def add_peers(self, full: bool = False) -> None:
        optional, self.absent = implementations.optional_peers(self.workers, full)
        self._add([*implementations.peers(self.workers), *optional])

    def add_files(self, paths: Sequence[Path], deadline: float, failure_folder: Path) -> None:
        """A file that cannot be used becomes a problem; the rest of the suite goes on."""

        def save_failure(kernel: str, column: str, check: Check, given: Arguments) -> str | None:
            file = self.files.get(column)
            return replay.save(failure_folder, file, kernel, check, given) if file else None

        for path, label in zip(paths, _labels(paths), strict=True):
            try:
                self._add_file(path, label, deadline)
            except CallFailed as error:
                self.problems.append(f"{label}: {error}")
        for name, checks in self.kernels.items():
            checks.save_failure = functools.partial(save_failure, name)

    def _add_file(self, path: Path, label: str, deadline: float) -> None:
        file = UserFile(path, list(CONTRACTS), deadline, self.workers)
        for own in file.kernels:
            if self._identities.setdefault(own.kernel.name, own.identity) != own.identity:
                raise CallFailed(
                    f"Kernel {own.kernel.name!r} has another reference, inputs or cases than in an "
                    "earlier file: make them equal, or rename it"
                )
        for own in file.kernels:
            reference = file.runners(own.kernel.name, "reference")[1]
            checks = DescribedChecks(own.kernel, own.parameters, own.description, reference)
            self.kernels.setdefault(own.kernel.name, checks)
        for offer in file.offers:
            checks, name = self.kernels[offer.kernel], f"{label}:{offer.form}".removesuffix(":")
            if offer.role != "reference" or not checks.columns:  # a second file's is the same
                record = Column(
                    name=name,
                    label=name,
                    role=offer.role,
                    source=offer.source,
                    fingerprint=offer.fingerprint,
                )
                runner, checker = file.runners(offer.kernel, offer.form)
                checks.add(Implementation(record, runner, checker=checker))
                self.files[name] = path

    def name_blas(self) -> None:
        columns = (column for name in KERNELS for column in self.kernels[name].columns.values())
        implementations.name_blas([column for column in columns if column.record.role != "user"])

    def use_threads(self, threads: int) -> None:
        for worker in self.workers:
            worker.use_threads(threads)

    def close(self) -> None:
        for worker in self.workers:
            worker.close()

    def _add(self, pairs: list[tuple[str, Implementation]]) -> None:
        for kernel, column in pairs:
            self.kernels[kernel].add(column)


def _labels(paths: Sequence[Path]) -> list[str]:
    """File names, numbered where they repeat. The suffix keeps them apart from our columns."""
    names = [f"{path.stem}.py" for path in paths]
    return [
        f"{name}#{names[: place + 1].count(name)}" if names.count(name) > 1 else name
        for place, name in enumerate(names)
    ]
