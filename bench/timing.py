"""Times rivals in shuffled blocks, so that the machine's moods fall on all of them alike."""

import math
import random
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from bench.subject import Block, Broken, Clock, Subject
from reports.results import Timing

Key = TypeVar("Key", bound=Hashable)

ROUND_SECONDS = 0.001
ROUNDS = 3  # in a block, which reports their median, so one interruption does not count
LONG_CALL = 0.004  # from here on a block is one call


@dataclass(frozen=True)
class Rival:
    """A subject that holds its arguments, and pytest-benchmark's clock for it, if it has one."""

    subject: Subject
    clock: Clock | None = None


def interleave(
    rivals: Mapping[Key, Rival], blocks: int, settle: bool, round_seconds: float = ROUND_SECONDS
) -> dict[Key, Timing | Broken]:
    """Each rival's timing, or why it has none. `settle` waits out thread pools after each turn."""
    failed: dict[Key, Broken] = {}

    def turn(key: Key, calls: int, rounds: int) -> Block:
        try:
            if key not in failed:
                return rivals[key].subject.block(calls, rounds, settle, rivals[key].clock)
        except Broken as error:
            failed[key] = error
        return Block(math.inf, 0, 0)

    # A rival that is timed twice gets the same schedule both times.
    schedules: dict[Subject, tuple[int, int]] = {}
    for key, rival in rivals.items():
        if rival.subject not in schedules:
            seconds = turn(key, 1, 1).seconds
            if seconds < 5 * LONG_CALL:  # a first call is often several times slower
                seconds = turn(key, 1, ROUNDS).seconds
            calls = max(1, math.ceil(round_seconds / max(seconds, 1e-7)))
            schedules[rival.subject] = calls, ROUNDS if seconds < LONG_CALL else 1

    taken: dict[Key, list[Block]] = {key: [] for key in rivals}
    shuffler = random.Random()
    for _ in range(blocks):
        for key in shuffler.sample(list(rivals), len(rivals)):
            taken[key].append(turn(key, *schedules[rivals[key].subject]))
    return {
        key: failed.get(key)
        or Timing(
            blocks=[block.seconds for block in turns],
            calls_per_block=schedules[rivals[key].subject][0],
            cpu_over_wall=sum(block.cpu for block in turns) / sum(block.wall for block in turns),
        )
        for key, turns in taken.items()
    }
