"""Whether two calls came out the same."""
