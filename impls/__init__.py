"""What is computed: every kernel as `loops`, `vectorized` and `numba`, and the models on top."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Layers = list[Array]

FORMS = ("loops", "vectorized", "numba")
