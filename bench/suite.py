"""Gathers the kernels and the columns of a run."""

import inspect
from collections.abc import Sequence
from pathlib import Path

from bench import columns, replay, user_code
from bench.columns import Column
from bench.contest import Contest
from bench.discovery import modules_with
from bench.kernel import Arguments
from bench.subject import Broken
from bench.worker import Worker
from impls.contracts import CONTRACTS
from reports.results import Check


class Suite:
    """Starts with our kernels and no columns. Close it to stop its workers."""

    def __init__(self) -> None:
        self.contests: dict[str, Contest] = {}
        self.workers: list[Worker] = []
        self.problems: list[str] = []
        self.absent: list[str] = []
        self.files: dict[str, Path] = {}  # by column
        described = {
            m.KERNEL.name: m.KERNEL for m in modules_with("KERNEL", "bench.kernels").values()
        }
        for name, contract in CONTRACTS.items():
            parameters = list(inspect.signature(contract).parameters)
            self.contests[name] = Contest(
                described[name], parameters, inspect.getdoc(contract) or ""
            )

    def add_own_forms(self) -> None:
        for name in CONTRACTS:
            self._add([(name, column) for column in columns.own_columns(name)])

    def add_peers(self) -> None:
        optional, self.absent = columns.optional_peer_columns(self.workers)
        self._add([*columns.peer_columns(), *optional])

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
                        raise Broken(
                            f"Kernel {own.kernel.name!r} has another reference, inputs or cases "
                            "than in an earlier file: make them equal, or rename it"
                        )
            except Broken as error:
                self.problems.append(f"{label}: {error}")
                continue
            for own in loaded.kernels:
                contest = Contest(own.kernel, own.parameters, own.description)
                self.contests.setdefault(own.kernel.name, contest)
            self._add(loaded.columns)
            self.files |= {column.record.name: path for _, column in loaded.columns}
        for contest in self.contests.values():
            contest.save_failure = save_failure

    def use_threads(self, threads: int) -> None:
        for worker in self.workers:
            worker.use_threads(threads)

    def close(self) -> None:
        for worker in self.workers:
            worker.close()

    def _add(self, pairs: list[tuple[str, Column]]) -> None:
        for kernel, column in pairs:
            self.contests[kernel].add(column)


def _labels(paths: Sequence[Path]) -> list[str]:
    """File names, numbered where they repeat. The suffix keeps them apart from our columns."""
    names = [f"{path.stem}.py" for path in paths]
    return [
        f"{name}#{names[: place + 1].count(name)}" if names.count(name) > 1 else name
        for place, name in enumerate(names)
    ]
