"""Gathers the kernels and the columns of a run."""

import functools
import inspect
from collections.abc import Sequence
from pathlib import Path

from hotkernels.agreement import replay
from hotkernels.checks import Implementation, KernelChecks
from hotkernels.kernel import Arguments
from hotkernels.results import Check
from hotkernels.runner import CallFailed
from hotkernels.worker import Worker
from impls import loops
from impls.contracts import CONTRACTS

from . import bare_njit, implementations, user_code
from .kernels import KERNELS


class Suite:
    """Starts with our kernels and no columns. Close it to stop its workers."""

    def __init__(self) -> None:
        self.kernels: dict[str, KernelChecks] = {}
        self.workers: list[Worker] = []
        self.problems: list[str] = []
        self.absent: list[str] = []
        self.files: dict[str, Path] = {}  # by column
        for name, kernel in KERNELS.items():
            contract, body = CONTRACTS[name], getattr(loops, name).body
            self.kernels[name] = KernelChecks(
                kernel,
                list(inspect.signature(contract).parameters),
                inspect.getdoc(contract) or "",
                loops=(body, functools.partial(bare_njit.call, body)),
            )

    def add_own_forms(self) -> None:
        self._add(implementations.own_forms(self.workers))

    def add_peers(self) -> None:
        optional, self.absent = implementations.optional_peers(self.workers)
        self._add([*implementations.peers(self.workers), *optional])

    def add_files(self, paths: Sequence[Path], deadline: float, failure_folder: Path) -> None:
        """A file that cannot be used becomes a problem; the rest of the suite goes on."""

        def save_failure(kernel: str, column: str, check: Check, given: Arguments) -> str | None:
            file = self.files.get(column)
            return replay.save(failure_folder, file, kernel, check, given) if file else None

        identities: dict[str, str] = {}
        for path, label in zip(paths, _labels(paths), strict=True):
            try:
                loaded = user_code.open_file(path, label, deadline, self.workers)
                for own in loaded.kernels:
                    if identities.setdefault(own.kernel.name, own.identity) != own.identity:
                        raise CallFailed(
                            f"Kernel {own.kernel.name!r} has another reference, inputs or cases "
                            "than in an earlier file: make them equal, or rename it"
                        )
            except CallFailed as error:
                self.problems.append(f"{label}: {error}")
                continue
            for own in loaded.kernels:
                checks = KernelChecks(own.kernel, own.parameters, own.description)
                self.kernels.setdefault(own.kernel.name, checks)
            self._add(loaded.columns)
            self.files |= {column.record.name: path for _, column in loaded.columns}
        for checks in self.kernels.values():
            checks.save_failure = save_failure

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
