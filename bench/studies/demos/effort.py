"""How long the demos train."""

from typing import NamedTuple


class Effort(NamedTuple):
    updates: int  # of a linear model
    digit_updates: int  # of a linear model, when each one passes over all the digits
    epochs: int  # of a network on the clusters; a power of two
    deep_epochs: int


WHOLE = Effort(updates=1000, digit_updates=300, epochs=1024, deep_epochs=10)
SHORT = Effort(updates=100, digit_updates=10, epochs=64, deep_epochs=3)
