"""Fair timings, and what may be concluded from them."""
