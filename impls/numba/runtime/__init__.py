"""What runs a formula: blocks of rows, their scratch, sweeps and threads."""
