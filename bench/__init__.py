"""What is measured: agreement, timings and studies."""

import os

# Read when NumPy loads. OpenBLAS's idle threads then spin for about 2²² cycles: long enough to
# stay ready between calls, and short enough to wait out before a rival's turn.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "22")
