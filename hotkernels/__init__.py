"""The referee: is the fast version still right, and is it really faster?"""

lazy from hotkernels.api import assert_agrees, benchmark, check
lazy from hotkernels.kernel import HardCase, Kernel, Size, Work
lazy from hotkernels.verdict import Benchmark, Verdict

__all__ = [
    "Benchmark",
    "HardCase",
    "Kernel",
    "Size",
    "Verdict",
    "Work",
    "assert_agrees",
    "benchmark",
    "check",
]
