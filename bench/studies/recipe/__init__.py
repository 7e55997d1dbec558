"""A whole recipe for the network: the search for it, its trial, and its code."""
