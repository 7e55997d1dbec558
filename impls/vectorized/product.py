"""The matrix product with the least overhead."""

from impls import Array


def dot(a: Array, b: Array) -> Array:
    """`@` is slower on small arrays, but `.dot` skips a lone 0, and so loses 0 · NaN."""
    return a.dot(b) if a.size > 1 and b.size > 1 else a @ b
