"""What the command and the plugin set before NumPy loads, since its BLAS reads them only then."""

import os

from hotkernels.timing.conditions import SHORT_SPIN


def prepare() -> None:
    for name, value in SHORT_SPIN.items():
        os.environ.setdefault(name, value)
    # Nothing can limit macOS's BLAS later. Timings on more threads take place in workers there.
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
