"""Peers that run only if the module they name in `REQUIRES` is installed, each in a worker.

`blas()` names what multiplies a peer's matrices. One that sets `FULL_ONLY` waits for that profile.
"""
