"""The facts about this machine that bear on timings. None of them identifies it."""

import importlib.metadata
import os
import platform
from contextlib import suppress
from pathlib import Path
from types import ModuleType

import cpuinfo
import numpy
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
    levels = _cache_levels()
    forced = [f"{name}={os.environ[name]}" for name in HOLD_BLAS_BACK if os.environ.get(name)]
    return Machine(
        cpu=cpu.get("brand_raw") or platform.machine(),
        cores=conditions.all_cores(),
        system=f"{platform.system()} {platform.machine()}",
        vector_bits=8 * VECTOR_BYTES,
        cache_bytes=max(levels, default=None),
        cache_levels=levels,
        versions=versions,
        blas=blas_of(numpy),
        blas_held_back=", ".join(forced) or None,
    )


def blas_of(package: ModuleType) -> str:
    """Of NumPy or SciPy. Their wheels each bring a copy, in a folder named after them."""
    loaded = [pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"]
    own = [pool for pool in loaded if Path(pool["filepath"]).parent.stem == package.__name__]
    names = {
        f"{pool['internal_api']} {pool['version']}, {pool.get('architecture', 'default')} kernel"
        for pool in own or loaded
    }
    built_with = package.show_config("dicts")["Build Dependencies"]["blas"]["name"]
    return " or ".join(sorted(names)) or built_with


def _cache_levels() -> list[int]:
    """Linux lists the caches in KiB. py-cpuinfo mistakes AMD's second level for the third."""
    return sorted(
        1024 * int(size.read_text().strip("K\n"))
        for size in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
        if size.with_name("type").read_text().strip() != "Instruction"
    )
