"""The entries of the showcase, one per module with `measure(effort)`, and what they share."""
