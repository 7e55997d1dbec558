"""Numbers as a reader wants them."""


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def seconds(value: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if value >= size * 0.9995:
            return f"{_three_digits(value / size)}\N{NO-BREAK SPACE}{unit}"
    return f"{_three_digits(value / 1e-9)}\N{NO-BREAK SPACE}ns"


def times(ratio: float) -> str:
    return f"{_three_digits(ratio)}×"


def percent(share: float, digits: int = 1) -> str:
    return f"{share:.{digits}%}"


def memory(size: float) -> str:
    unit, scale = ("GB", 1e9) if size >= 1e9 else ("MB", 1e6) if size >= 1e6 else ("kB", 1e3)
    return f"{_three_digits(size / scale)}\N{NO-BREAK SPACE}{unit}"
