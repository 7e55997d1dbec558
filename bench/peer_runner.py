"""Runs a peer's kernel the way that its file asks: prepared, and inside its context."""

from contextlib import nullcontext
from types import ModuleType
from typing import Any

from hotkernels.runner import Block, Observation, Runner, bind


class PeerRunner(Runner):
    """The context is entered once for a whole turn, so it costs the calls nothing."""

    def __init__(self, peer: ModuleType, kernel: str) -> None:
        super().__init__(getattr(peer, kernel), getattr(peer, "prepare", bind))
        self._context = getattr(peer, "context", nullcontext)

    def observe(self, *given: Any, **named: Any) -> Observation:
        with self._context():
            return super().observe(*given, **named)

    def hold(self, *given: Any, **named: Any) -> None:
        with self._context():
            super().hold(*given, **named)

    def block(self, *given: Any, **named: Any) -> Block:
        with self._context():
            return super().block(*given, **named)

    def peak_bytes(self) -> int:
        with self._context():
            return super().peak_bytes()
