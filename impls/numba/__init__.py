"""The fast form: fused passes over blocks of rows, on vector registers and threads."""

from numba import config

from impls import contracts
from impls.contracts import checked
from impls.numba import gaussian, linear, mlp, trig

__all__ = list(contracts.CONTRACTS)

nb_log_likelihood = checked(contracts.nb_log_likelihood, gaussian.nb_log_likelihood, compiled=True)
qda_log_likelihood = checked(
    contracts.qda_log_likelihood,
    gaussian.qda_log_likelihood,
    contracts.gaussian.qda_shapes,
    compiled=True,
)
binary_gradient = checked(contracts.binary_gradient, linear.binary_gradient, compiled=True)
softmax_gradient = checked(contracts.softmax_gradient, linear.softmax_gradient, compiled=True)
softmax_sgd = checked(contracts.softmax_sgd, linear.softmax_sgd, compiled=True)
mlp_forward = checked(contracts.mlp_forward, mlp.mlp_forward, compiled=True)
mlp_gradient = checked(contracts.mlp_gradient, mlp.mlp_gradient, compiled=True)
mlp_sgd = checked(contracts.mlp_sgd, mlp.mlp_sgd, compiled=True)
trig_features = checked(contracts.trig_features, trig.trig_features, compiled=True)

if config.DISABLE_JIT:  # vector instructions cannot run as Python
    from impls.vectorized import *  # noqa: F403
