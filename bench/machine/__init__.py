"""What this machine is, and the most that it can do."""
