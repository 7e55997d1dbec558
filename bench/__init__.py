"""What is measured: agreement, timings and studies."""
