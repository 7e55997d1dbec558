"""Peers that run only if the module they name in `REQUIRES` is installed, each in a worker."""
