"""The typed, versioned record of a run. It holds measurements; verdicts are drawn from them."""

import os
import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    ValidationError,
    model_validator,
)

FORMAT_VERSION = 2  # adds to 1 only fields that have defaults

# reference: the loops. baseline: what speed-ups are measured against. fast: the Numba form.
# derived: the loops under a bare @njit. everyday: plain Numba, and vectormath: the same with our
# exp, log and tanh. textbook and library are peers. user: from --impl.
Role = Literal[
    "reference",
    "baseline",
    "fast",
    "derived",
    "everyday",
    "vectormath",
    "textbook",
    "library",
    "user",
]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
PEER_ROLES = ("textbook", "library")
RIVAL_ROLES = ("baseline", "everyday", *PEER_ROLES)  # of the Numba form


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", ser_json_inf_nan="strings")


class Column(Record):
    """One implementation of a kernel. `fingerprint` and `lines` cover all the code that it uses.

    `blas` is what multiplies its matrices, for a rival of the tuned form.
    """

    name: str
    label: str
    role: Role
    source: str = ""
    fingerprint: str | None = None
    lines: int | None = None
    blas: str | None = None


class Mismatch(Record):
    """Why a check failed. `element` and the numbers are set when a real value is off."""

    message: str
    call: str | None = None
    cause: str | None = None
    skip: str | None = None  # the name under which this probe can be left out
    element: str | None = None
    expected: float | None = None
    actual: float | None = None
    tolerance: float | None = None

    @property
    def values(self) -> str | None:
        return self.element and f"{self.element}: expected {self.expected!r}, got {self.actual!r}"

    @property
    def brief(self) -> str:
        return self.values or self.message


class Check(Record):
    """One column on one input. `case` is a hard case's name, or a timed case's id.

    `worst` is the largest error as a share of its element's tolerance. It is None where no values
    were compared: the column is itself the reference, or it failed before that. `error` means
    that the code raised, crashed or hung; `unsupported` that it does not offer this input.
    """

    column: str
    case: str
    dtype: str
    hard: bool
    probes: str = ""
    status: Literal["agrees", "disagrees", "error", "unsupported"]
    worst: float | None = None
    mismatch: Mismatch | None = None
    replay: str | None = None

    @property
    def failed(self) -> bool:
        return self.status in ("disagrees", "error")

    @property
    def explanation(self) -> str:
        """What went wrong, on several lines."""
        mismatch = self.mismatch
        assert mismatch
        lines = [
            f"case “{self.case}” in {self.dtype}"
            + f", which probes: {self.probes}" * bool(self.probes),
            mismatch.call and f"call: {mismatch.call}",
            mismatch.message,
            mismatch.values and f"{mismatch.values} (tolerance {mismatch.tolerance:.2g})",
            mismatch.cause and f"likely cause: {mismatch.cause}",
            self.replay and f"replay: {self.replay}",
            mismatch.skip and f"if such calls cannot occur: skip=[{mismatch.skip!r}]",
        ]
        return "\n".join(filter(None, lines))

    @model_validator(mode="after")
    def _failure_has_a_reason(self) -> Self:
        if self.failed and not self.mismatch:
            raise ValueError("a failed check must give its mismatch")
        return self


class Timing(Record):
    """Seconds a call in each block. Block i of every column of a case ran in the same shuffle."""

    blocks: list[Positive] = Field(min_length=2)
    calls_per_block: int
    cpu_over_wall: float
    peak_bytes: int | None = None


class Case(Record):
    """One timed input. Cases with the same `series`, dtype and threads form a curve over `n`.

    `control` is the column `control_of` timed a second time: the noise floor. `untimed` gives the
    reason for each column that has no timing here, and `slower_than` the seconds that a call
    may take, for those that were too slow.
    """

    id: str
    series: str
    n: int
    dtype: str
    threads: int
    held_out: bool = False
    flops: float | None = None
    bytes: float | None = None
    functions: dict[str, float] = {}
    reference: Literal["loops", "compiled loops", "user"]
    timings: dict[str, Timing] = {}
    untimed: dict[str, str] = {}
    slower_than: dict[str, Positive] = {}
    control: Timing | None = None
    control_of: str | None = None

    @property
    def setting(self) -> tuple[str, int]:
        return self.dtype, self.threads

    @model_validator(mode="after")
    def _blocks_pair_up(self) -> Self:
        timings = filter(None, [*self.timings.values(), self.control])
        if len({len(timing.blocks) for timing in timings}) > 1:
            raise ValueError("the columns of a case must have equally many blocks")
        return self


class FirstCall(Record):
    """What a compiled column's first call cost. `fresh_process` ones share no earlier work."""

    column: str
    dtype: str
    seconds: NonNegativeFloat
    cached: bool
    fresh_process: bool = False


class KernelResult(Record):
    """`notes` are by column: what its checks saw that is no failure."""

    name: str
    summary: str
    formula: str
    baseline: str
    columns: list[Column]
    checks: list[Check] = []
    cases: list[Case] = []
    first_calls: list[FirstCall] = []
    notes: dict[str, list[str]] = {}

    @property
    def labels(self) -> dict[str, str]:
        return {column.name: column.label for column in self.columns}

    def checks_of(self, column: Column) -> list[Check]:
        return [check for check in self.checks if check.column == column.name]

    def failures(self, column: Column) -> list[Check]:
        """The failed checks that count. A peer is forgiven its hard cases."""
        forgiven = column.role in PEER_ROLES
        return [c for c in self.checks_of(column) if c.failed and not (forgiven and c.hard)]

    @model_validator(mode="after")
    def _timings_have_columns(self) -> Self:
        if any(case.timings.keys() - self.labels.keys() for case in self.cases):
            raise ValueError("a timing must belong to one of the kernel's columns")
        return self


class Elementwise(Record):
    """One function of the vector math on `n` numbers. Timings and worst errors are by rival."""

    function: str
    dtype: str
    n: int
    timings: dict[str, Timing]
    ulp: dict[str, float]


class Job(Record):
    """One method of a model, timed as "ours" and as "sklearn". `frame` is for pandas inputs."""

    model: str
    method: str
    rows: int
    features: int
    classes: int
    frame: bool
    timings: dict[str, Timing]


class Limit(Record):
    """The machine's peaks at one thread count: per second, and flops by dtype.

    `functions` are evaluations by dtype and name. `bytes` is from memory, and `cached_bytes` from
    data that is read over and over, by its size.
    """

    threads: int
    flops: dict[str, Positive]
    bytes: Positive
    functions: dict[str, dict[str, Positive]] = {}
    cached_bytes: dict[int, Positive] = {}


class Machine(Record):
    """`cache_bytes` is the last of `cache_levels`. `blas_held_back` says what slows BLAS."""

    cpu: str
    cores: int
    system: str
    vector_bits: int
    cache_bytes: int | None
    cache_levels: list[int] = []
    versions: dict[str, str]
    blas: str
    blas_held_back: str | None = None


class Run(Record):
    """`problems` are failures outside any check, such as a user's file that does not load.

    `selection` is the filter that left tests out, if one did. `absent` names the optional
    libraries that are not installed.
    """

    format_version: int = FORMAT_VERSION
    started: str
    seconds: float = 0
    command: str
    profile: str
    interrupted: bool = False
    selection: str | None = None
    peak_memory_bytes: int | None = None
    machine: Machine
    limits: list[Limit] = []
    absent: list[str] = []
    problems: list[str] = []
    kernels: list[KernelResult] = []
    vector_math: list[Elementwise] = []
    jobs: list[Job] = []
    studies: dict[str, dict[str, Any]] = {}


class ResultsError(ValueError):
    """A results file that cannot be used, with the reason."""


class _Versioned(BaseModel):
    format_version: int


def file_of(path: Path) -> Path:
    return path / "results.json" if path.is_dir() else path


def load(path: Path) -> Run:
    """Read a results file, or the one in a run's folder."""
    file = file_of(path)
    try:
        content = file.read_bytes()
        version = _Versioned.model_validate_json(content).format_version
        if version > FORMAT_VERSION:
            raise ResultsError(
                f"{file} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}: upgrade hotkernels"
            )
        return Run.model_validate_json(content)
    except OSError as error:
        raise ResultsError(f"cannot read {file}: {error.strerror}") from error
    except ValidationError as error:
        raise damaged(file, error) from error


def damaged(file: Path, error: ValidationError) -> ResultsError:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"])) or "the file"
    return ResultsError(
        f"{file} is damaged or is not a hotkernels results file ({place}: {first['msg']})"
    )


def write_atomically(path: Path, text: str) -> None:
    """Readers see the old file or the whole new one, never a part."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_text(text, encoding="utf-8")
        os.replace(draft, path)
