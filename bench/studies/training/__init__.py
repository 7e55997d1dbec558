"""What the two trade-off studies share: problems, training runs, the step search and the race."""
