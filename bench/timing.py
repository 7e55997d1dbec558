"""Times rivals in shuffled blocks, so that the machine's moods fall on all of them alike."""

import math
import random
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from bench.subject import Block, Broken, Clock, Schedule, Subject
from reports.results import Timing

Key = TypeVar("Key", bound=Hashable)

ROUND_SECONDS = 0.001
ROUNDS = 3  # in a block, which reports their median, so one interruption does not count
LONG_CALL = 0.003  # from here on a block is one round
VERY_LONG_CALL = 0.02  # and from here on, filling the caches is a negligible part of it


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

    def turn(key: Key, schedule: Schedule) -> Block:
        try:
            if key not in failed:
                return rivals[key].subject.block(schedule, rivals[key].clock)
        except Broken as error:
            failed[key] = error
        return Block(math.inf, 0, 0)

    def calibrated(key: Key) -> Schedule:
        """Early calls may compile or find cold caches, so estimate until the estimate holds."""
        schedule = Schedule(1, 1, True, settle)
        for _ in range(8):
            seconds = max(turn(key, schedule).seconds, 1e-7)
            calls = max(1, math.ceil(round_seconds / seconds))
            rounds = ROUNDS if seconds < LONG_CALL else 1
            settled = calls <= 1.5 * schedule.calls and rounds <= schedule.rounds
            schedule = Schedule(calls, rounds, seconds < VERY_LONG_CALL, settle)
            if settled:
                break
        return schedule

    # A rival that is timed twice gets the same schedule both times.
    first_keys = {rival.subject: key for key, rival in reversed(list(rivals.items()))}
    schedules = {subject: calibrated(key) for subject, key in first_keys.items()}

    taken: dict[Key, list[Block]] = {key: [] for key in rivals}
    shuffler = random.Random()
    for _ in range(blocks):
        for key in shuffler.sample(list(rivals), len(rivals)):
            taken[key].append(turn(key, schedules[rivals[key].subject]))
    return {
        key: failed.get(key)
        or Timing(
            blocks=[block.seconds for block in turns],
            calls_per_block=schedules[rivals[key].subject].calls,
            cpu_over_wall=sum(block.cpu for block in turns) / sum(block.wall for block in turns),
        )
        for key, turns in taken.items()
    }
