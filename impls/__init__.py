"""What is computed: every kernel as `loops`, `vectorized` and `numba`, and the models on top."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Layers = list[Array]
Function = Callable[..., Any]

FORMS = ("loops", "vectorized", "numba")
