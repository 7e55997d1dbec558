import numpy as np

from impls import Array


def trig_features(x: Array, k: int) -> Array:
    features = np.empty((len(x), 2 * k + 1), x.dtype)
    for n in range(len(x)):
        features[n, 0] = 1
        for j in range(1, k + 1):
            angle = j * np.float64(x[n])
            features[n, j] = np.sin(angle)  # math.sin raises on infinity
            features[n, k + j] = np.cos(angle)
    return features
