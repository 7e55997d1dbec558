"""The further calls that are derived from an example."""

import enum
import itertools
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hotkernels.agreement import text, variation
from hotkernels.agreement.arguments import contents, in_precision, mapped
from hotkernels.agreement.variation import is_count, on_measurements, resized
from hotkernels.kernel import Arguments
from hotkernels.runner import Manner

# Just past common block sizes, and two that are whole blocks.
LONGER = (67, 128, 259, 1031, 2048, 4099, 16_411, 70_001, 300_007)
LEAST_SIZE = 20  # a smaller count may be a degree or a depth, whose cost explodes
SMALL_AXIS = 4  # up to here an axis may be fixed by its meaning, as x, y and z are


class Weight(enum.Enum):
    """What a difference on a probe amounts to."""

    FAILURE = enum.auto()
    FAILURE_IF_GROSS = enum.auto()  # if over half the digits are lost
    NOTE = enum.auto()


UNLIKE = (
    *("nan", "infinity", "empty", "ties", "signs", "asymmetry"),
    *("fractions", "options", "float32", "layout"),
)


class Family(NamedTuple):
    weight: Weight
    cause: str  # what a difference usually means


FAMILIES = frozendict(
    again=Family(Weight.FAILURE, "state that is kept between calls"),
    refilled=Family(Weight.FAILURE, "something is remembered from an earlier call"),
    moved=Family(Weight.FAILURE, "it relies on the example's own values, or remembers them"),
    shorter=Family(Weight.FAILURE, "an edge, or a remainder after whole blocks"),
    longer=Family(Weight.FAILURE, "a path for large inputs, a remainder, or a rare value"),
    threads=Family(Weight.FAILURE, "a race between threads, or state kept between calls"),
    scale=Family(Weight.FAILURE_IF_GROSS, "overflow, underflow or a fixed threshold"),
    offset=Family(Weight.FAILURE_IF_GROSS, "cancellation, as in an expanded square"),
    **dict.fromkeys(
        UNLIKE,
        Family(Weight.NOTE, "it relies on something that held in the example"),
    ),
)


@dataclass(frozen=True)
class Probe:
    """Those of one `series` grow along an axis: each is `length` long, and costs more."""

    family: str
    description: str
    arguments: Arguments | Callable[[], Arguments]  # or what makes them, if that is costly
    manner: Manner = Manner()
    series: str | None = None
    length: int = 0
    outside: bool = False  # of what the example shows, so that a difference is a note
    may_be_fixed: bool = False  # a difference is a note until its series has once agreed

    @property
    def weight(self) -> Weight:
        return FAMILIES[self.family].weight

    def make(self) -> Arguments:
        return self.arguments() if callable(self.arguments) else self.arguments


def require_families(skip: Collection[str]) -> list[str]:
    names = [skip] if isinstance(skip, str) else list(skip)
    if unknown := [name for name in names if name not in FAMILIES]:
        raise ValueError(f"there is no probe {unknown[0]!r} to skip, only {', '.join(FAMILIES)}")
    return names


def _refills(first: Arguments, second: Arguments, names: list[str]) -> Iterator[Probe]:
    """From one call to another of the same shapes, an argument at a time."""
    yield Probe("refilled", "the call whose arrays are then refilled", first)
    for place, name in enumerate(names):
        mixed = (*second[: place + 1], *first[place + 1 :])
        if any(contents(first[place])):
            description = f"the same objects as in the call before, with new values in {name}"
            yield Probe("refilled", description, mixed, Manner(same_objects=True))


def derived(example: Arguments, names: list[str]) -> list[Probe]:
    """The likeliest to show a mistake come first."""
    second = variation.moved(example, 0, 0.02)
    return [
        Probe("moved", "values moved by up to 2.0%", second),  # so that no refill gets the blame
        *_refills(example, second, names),
        Probe(
            "refilled",
            "the same objects, with one value changed",
            partial(_one_changed, second),
            Manner(same_objects=True),
        ),
        *_moves(example, names),
        *_extremes(example, names),
        *_lengths(example),
        *_counts(example, names),
        *_texts(example, names),
        *_unlike(example),
    ]


def axis_lengths(arguments: Arguments) -> list[int]:
    """Longest first. Axes of equal length are taken to belong together."""
    return sorted(
        {n for array in contents(arguments)[0] for n in array.shape if n > 1}, reverse=True
    )


def shortest(arguments: Arguments, length: int) -> int:
    """An axis stays as long as any count, such as a window's, or lone vector that it exceeded."""
    arrays, scalars = contents(arguments)
    shared = [n for array in arrays if array.ndim > 1 for n in array.shape]
    vectors = [len(array) for array in arrays if array.ndim == 1 and len(array) not in shared]
    counts = [int(number) + 1 for number in scalars if is_count(number) and number not in shared]
    return max((n for n in vectors + counts if n < length), default=1)


def _one_changed(arguments: Arguments) -> Arguments:
    def change(array: np.ndarray) -> np.ndarray:
        changed = array.copy("K")
        if variation.is_fractional(array):
            changed.flat[array.size * 5 // 9] *= 0.99
        return variation.restored(changed, array)

    return mapped(arguments, change)


def _moves(example: Arguments, names: list[str]) -> Iterator[Probe]:
    for seed, by in enumerate((0.1, 0.001, 0.5), start=1):
        yield Probe(
            "moved", f"values moved by up to {by:.1%}", partial(variation.moved, example, seed, by)
        )
    yield Probe("moved", "row labels that start at 1000", partial(variation.relabelled, example))
    lengths = axis_lengths(example)
    for place, (name, value) in enumerate(zip(names, example, strict=True)):
        others: list[Any] = []
        if is_count(value) and value not in lengths and value > 0:
            limit = min((n for n in lengths if n > value), default=np.inf)
            others = [type(value)(n) for n in (int(value) + 1, int(value) + 2) if n < limit]
        elif isinstance(value, float) and value.is_integer() and value:
            others = [value + type(value)(np.sign(value))]
        elif isinstance(value, bool):
            others = [not value]
        elif isinstance(value, str):
            others = [value[:1], value * 2]
        for other in others:
            is_option = isinstance(value, str) or (isinstance(value, int) and value < 3)
            family = "options" if is_option else "moved"
            changed = (*example[:place], other, *example[place + 1 :])
            yield Probe(family, f"{name}={other!r:.40}", changed)


def _extremes(example: Arguments, names: list[str]) -> Iterator[Probe]:
    coarse = any(a.dtype.kind == "f" and a.itemsize < 8 for a in contents(example)[0])
    first = next((i for i, value in enumerate(example) if contents(value)[0]), None)
    for by in (1e3, 1e-3, 30, 1e6, 1e-6):
        scale = partial(np.multiply, by)
        yield Probe("scale", f"values times {by:g}", partial(on_measurements, example, scale))
        if first is not None and by > 1 and len(contents(example)[0]) > 1:
            changed = (
                *example[:first],
                on_measurements(example[first], scale),
                *example[first + 1 :],
            )
            yield Probe("scale", f"{names[first]} times {by:g}", changed)
    for by in (1e3, 1e2) if coarse else (1e6, 1e3):
        shift = partial(variation.offset, by=by)
        yield Probe("offset", f"values shifted by {by:g}", partial(on_measurements, example, shift))


def _lengths(example: Arguments) -> Iterator[Probe]:
    lengths, probes = axis_lengths(example), []
    for old in lengths:
        small, least = old <= SMALL_AXIS and old != lengths[0], shortest(example, old)
        shorter = {1, 2, 3, least, old // 2 | 1, old - 1} - {0}
        longer = {old + 1, 2 * old + 1, *LONGER}
        news = (
            [2 * old] * small
            + sorted(n for n in shorter if n < old)
            + sorted(n for n in longer if n > old)
        )
        for followers in ([0], [0, 1]) if old + 1 in lengths else ([0],):  # as bins and their edges
            for rank, new in enumerate(news):
                make = partial(resized, example, {old + n: new + n for n in followers}, new)
                probe = Probe(
                    "longer" if new > old else "shorter",
                    f"length {new:,} in place of {old:,}",
                    make,
                    Manner(calls=2),
                    f"length {old:,}" + " and its neighbour" * followers[-1],
                    new,
                    outside=new < least,
                    may_be_fixed=small,
                )
                probes.append((rank, probe))
    yield from (probe for _, probe in sorted(probes, key=lambda pair: pair[0]))
    for old in lengths[:1]:
        least = shortest(example, old)
        for new in (n for n in range(least + 1, least + 5) if n < old):
            make = partial(resized, example, {old: new}, new, scattered=True)
            yield Probe("shorter", f"{new} places picked from {old:,}", make)
    free = [n for n in lengths if n > SMALL_AXIS]
    for new in (67, 131, 259) if len(free) > 1 else ():
        every = {old: max(old, new + 2 * place) for place, old in enumerate(reversed(free))}
        make = partial(resized, example, every, new)
        yield Probe(
            "longer", f"every axis at least {new} long", make, series="every axis", length=new
        )


def _counts(example: Arguments, names: list[str]) -> Iterator[Probe]:
    """Where there are no arrays, a large count stands for a length."""
    for place, old in enumerate(() if contents(example)[0] else example):
        if type(old) is int and old >= LEAST_SIZE:
            for new in (old // 2 | 1, 2 * old + 1, 4 * old + 1, 10 * old + 1):
                changed = (*example[:place], new, *example[place + 1 :])
                family, name = "longer" if new > old else "shorter", names[place]
                yield Probe(family, f"{name}={new}", changed, series=name, length=new)


def _texts(example: Arguments, names: list[str]) -> Iterator[Probe]:
    for place in text.places(example):
        old, name = len(text.parts(example[place])), names[place]
        outside = old <= SMALL_AXIS or not text.is_prose(example[place])
        longer = [n for n in (old + 1, 2 * old + 1, *LONGER[:4]) if n > old]
        for seed, new in enumerate([old, old, old, old - 1, old // 2, 1, *sorted(longer), 0]):
            family = (
                "moved" if new == old else "longer" if new > old else "shorter" if new else "empty"
            )
            make = partial(text.redrawn, example, place, new, seed)
            description = f"{name} made of {new:,} of its words or letters"
            series = name if new > old else None
            yield Probe(family, description, make, series=series, length=new, outside=outside)


def _unlike(example: Arguments) -> Iterator[Probe]:
    rng = np.random.default_rng(0)

    def planted(value: float, array: np.ndarray) -> np.ndarray:
        changed = array.copy("K")
        changed.flat[array.size // 2] = value
        return changed

    def tied(array: np.ndarray) -> np.ndarray:
        return variation.restored(rng.choice(rng.choice(array.ravel(), 3), array.shape), array)

    def strided(array: np.ndarray) -> np.ndarray:
        if array.ndim > 1:
            return np.asarray(array, order="C" if array.flags.fnc else "F")
        return array.repeat(2)[::2] if array.ndim else array

    def shuffled(array: np.ndarray) -> np.ndarray:
        return rng.permutation(array.ravel()).reshape(array.shape)

    def blurred(array: np.ndarray) -> np.ndarray:
        whole = array.dtype.kind == "f" and not variation.is_fractional(array)
        return array + rng.uniform(0, 0.1, array.shape).astype(array.dtype) if whole else array

    changes: list[tuple[str, str, Callable]] = [
        ("nan", "a NaN among the values", partial(planted, np.nan)),
        ("infinity", "an infinity among the values", partial(planted, np.inf)),
        ("ties", "many equal values", tied),
        ("signs", "values of either sign", lambda a: a * rng.choice((-1, 1), a.shape)),
        ("asymmetry", "values in no order or symmetry", shuffled),
    ]
    for family, description, change in changes:
        yield Probe(family, description, partial(on_measurements, example, change))
    for family, description, change in (
        ("ties", "many equal integers", tied),
        ("asymmetry", "integers in no order or symmetry", shuffled),
        ("options", "integers twice as large", partial(np.multiply, 2)),
    ):
        yield Probe(family, description, partial(variation.on_integers, example, change))
    yield Probe("asymmetry", "row labels with gaps", partial(variation.with_gaps, example))
    yield Probe(
        "fractions", "fractions in place of whole floats", partial(mapped, example, blurred)
    )
    for longest in itertools.islice(axis_lengths(example), 1):
        yield Probe("empty", "an empty input", partial(resized, example, {longest: 0}, 0))
    yield Probe("float32", "float32 values", partial(in_precision, example, np.float32))
    yield Probe("layout", "another memory layout", partial(mapped, example, strided))
