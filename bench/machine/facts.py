"""The facts about this machine that bear on timings. None of them identifies it."""

import importlib.metadata
import os
import platform
from contextlib import suppress
from pathlib import Path

import cpuinfo
import threadpoolctl

from hotkernels.results import Machine
from hotkernels.timing import conditions
from impls.numba.simd.lanes import VECTOR_BYTES

PACKAGES = (
    "hotkernels",
    "numpy",
    "scipy",
    "numba",
    "scikit-learn",
    "torch",
    "jax",
    "pytest-benchmark",
)
HOLD_BLAS_BACK = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "MKL_ENABLE_INSTRUCTIONS")


def describe() -> Machine:
    cpu, versions = cpuinfo.get_cpu_info(), {"Python": platform.python_version()}
    for package in PACKAGES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    libraries = {
        f"{pool['internal_api']} {pool['version']}, {pool.get('architecture', 'default')} kernel"
        for pool in threadpoolctl.threadpool_info()
        if pool["user_api"] == "blas"
    }
    forced = [f"{name}={os.environ[name]}" for name in HOLD_BLAS_BACK if os.environ.get(name)]
    return Machine(
        cpu=cpu.get("brand_raw") or platform.machine(),
        cores=conditions.all_cores(),
        system=f"{platform.system()} {platform.machine()}",
        vector_bits=8 * VECTOR_BYTES,
        cache_bytes=_largest_cache(),
        versions=versions,
        blas="; ".join(sorted(libraries)) or "not reported",
        blas_held_back=", ".join(forced) or None,
    )


def _largest_cache() -> int | None:
    """Linux lists the caches in KiB. py-cpuinfo mistakes AMD's second level for the third."""
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    return max((1024 * int(path.read_text().strip("K\n")) for path in sizes), default=None)
