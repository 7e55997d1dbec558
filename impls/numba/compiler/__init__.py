"""How functions are compiled, cached and called. Most private names of Numba are here."""
