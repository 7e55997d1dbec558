"""What is measured: the nine kernels before the referee, their peers, and the studies."""
