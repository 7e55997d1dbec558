"""Models in scikit-learn's manner, written once on top of the kernels of any form."""
