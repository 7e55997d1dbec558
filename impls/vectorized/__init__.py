"""The baseline: stable NumPy, on blocks of rows so that temporaries stay small."""

from impls import contracts
from impls.contracts import checked
from impls.vectorized import gaussian, linear, mlp, trig

__all__ = list(contracts.CONTRACTS)

nb_log_likelihood = checked(contracts.nb_log_likelihood, gaussian.nb_log_likelihood)
qda_log_likelihood = checked(contracts.qda_log_likelihood, gaussian.qda_log_likelihood)
binary_gradient = checked(contracts.binary_gradient, linear.binary_gradient)
softmax_gradient = checked(contracts.softmax_gradient, linear.softmax_gradient)
softmax_sgd = checked(contracts.softmax_sgd, linear.softmax_sgd)
mlp_forward = checked(contracts.mlp_forward, mlp.mlp_forward)
mlp_gradient = checked(contracts.mlp_gradient, mlp.mlp_gradient)
mlp_sgd = checked(contracts.mlp_sgd, mlp.mlp_sgd)
trig_features = checked(contracts.trig_features, trig.trig_features)
