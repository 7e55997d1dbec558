"""The words and figures of the two trade-off sections."""
