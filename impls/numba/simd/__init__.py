"""A vector type as wide as the host's registers, and elementary functions on it."""
