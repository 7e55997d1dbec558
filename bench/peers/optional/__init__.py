"""Peers that may not be installed. Each runs in a worker, which contains its thread pool."""
