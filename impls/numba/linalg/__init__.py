"""Products, transposition and factorization of blocks that are in cache."""
