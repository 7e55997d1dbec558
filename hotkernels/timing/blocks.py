"""Times rivals in shuffled blocks, so that the machine's moods fall on all of them alike."""

import math
import random
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from hotkernels.results import Timing
from hotkernels.runner import Block, CallFailed, Clock, Runner, Schedule
from hotkernels.timing.clock import cpu_tick

ROUND_SECONDS = 0.001
LEAST_TICKS = 10  # of the CPU clock in a turn, to tell one busy core from more
ROUNDS = 3  # in a block, which reports their median, so one interruption does not count
LONG_CALL = 0.003  # from here on a block is one round
VERY_LONG_CALL = 0.02  # and from here on, filling the caches is a negligible part of it


@dataclass(frozen=True)
class Rival:
    """A runner that holds its arguments, and pytest-benchmark's clock for it, if it has one."""

    runner: Runner
    clock: Clock | None = None


def interleave[Key: Hashable](
    rivals: Mapping[Key, Rival], blocks: int, settle: bool, round_seconds: float = ROUND_SECONDS
) -> dict[Key, Timing | CallFailed]:
    """Each rival's timing, or why it has none. `settle` waits out thread pools after each turn."""
    failed: dict[Key, CallFailed] = {}

    def turn(key: Key, schedule: Schedule) -> Block:
        try:
            if key not in failed:
                return rivals[key].runner.block(schedule, rivals[key].clock)
        except CallFailed as error:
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
    first_keys = {rival.runner: key for key, rival in reversed(list(rivals.items()))}
    schedules = {runner: calibrated(key) for runner, key in first_keys.items()}

    taken: dict[Key, list[Block]] = {key: [] for key in rivals}
    shuffler = random.Random()
    for _ in range(blocks):
        for key in shuffler.sample(list(rivals), len(rivals)):
            taken[key].append(turn(key, schedules[rivals[key].runner]))

    def timing(key: Key, turns: list[Block]) -> Timing | CallFailed:
        schedule, seconds = schedules[rivals[key].runner], [block.seconds for block in turns]
        if key not in failed and min(block.wall for block in turns) < LEAST_TICKS * cpu_tick():
            calls = math.ceil(LEAST_TICKS * cpu_tick() / min(seconds))
            turns = [turn(key, Schedule(calls, 1, False, settle))]
        return failed.get(key) or Timing(
            blocks=seconds,
            calls_per_block=schedule.calls,
            cpu_over_wall=sum(block.cpu for block in turns) / sum(block.wall for block in turns),
        )

    return {key: timing(key, turns) for key, turns in taken.items()}
