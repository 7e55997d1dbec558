"""The referee: is the fast version still right, and is it really faster?"""

lazy from hotkernels.kernel import HardCase, Kernel, Size, Work

__all__ = ["HardCase", "Kernel", "Size", "Work"]
