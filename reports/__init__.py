"""How it is shown. Reads saved results only."""
