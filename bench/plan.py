"""Which sizes, dtypes and thread counts each profile times."""

from dataclasses import dataclass

from hotkernels.kernel import Kernel, Profile, Size

PROFILES: tuple[Profile, ...] = ("quick", "default", "full")
BLOCKS = {"quick": 8, "default": 8, "full": 10}


@dataclass(frozen=True)
class Planned:
    kernel: str
    size: Size
    dtype: str
    threads: int

    @property
    def series(self) -> str:
        """The shape in words, such as `digits, D=784, C=10`."""
        parts = [v if isinstance(v, str) else f"{k}={v}" for k, v in self.size.shape.items()]
        return ", ".join(parts)

    @property
    def id(self) -> str:
        """Made of what `-k` can match."""
        shape = self.series.replace("=", "").replace(", ", "-")
        parts = [self.kernel, shape, f"n{self.size.n}", self.dtype, f"threads{self.threads}"]
        return "-".join(filter(None, parts))


def plan(kernels: list[Kernel], profile: Profile, cores: int) -> list[Planned]:
    """One-thread cases come first, since workers restart when the thread count changes."""
    cases = []
    for threads in sorted({1, cores}):
        for kernel in kernels:
            sizes = [
                s for s in kernel.sizes if PROFILES.index(s.profile) <= PROFILES.index(profile)
            ]
            showcase = [s for s in sizes if s.showcase] or sorted(sizes, key=lambda s: s.n)[-1:]
            for dtype in ("float64", "float32"):
                departures = (dtype != "float64") + (threads > 1)
                if profile == "full" or departures == 0:
                    cases += [Planned(kernel.name, size, dtype, threads) for size in sizes]
                elif profile == "default" and departures == 1:
                    cases += [Planned(kernel.name, size, dtype, threads) for size in showcase]
    return list({case.id: case for case in cases}.values())
