"""The matrix product with the least overhead."""

from impls import Array


def dot(a: Array, b: Array) -> Array:
    """`@` is slower on small arrays, but `.dot` loses a lone 0 · NaN, and copies strided blocks."""
    return a.dot(b) if a.size > 1 and b.size > 1 and a.flags.forc and b.flags.forc else a @ b
