"""Data as the kernels take it.

scikit-learn's checks cost more than a kernel. Data that is plainly in order goes around them, and
all other data goes through them, so that errors and warnings are its own.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from impls import Array
from impls.contracts.arguments import FLOAT32, FLOAT64
from impls.models import checks

_FEATURES: dict[str, Any] = {
    "dtype": (np.float64, np.float32),
    "ensure_all_finite": False,  # ours names the position
}


def for_prediction(model: BaseEstimator, X: Any) -> Array:
    """Floats in any layout, with the fitted columns. They may not be finite."""
    if _names(X) == list(getattr(model, "feature_names_in_", ())):
        data = _plain_features(X)
        if data is not None and data.shape[1] == getattr(model, "n_features_in_", None):
            return data
    return validate_data(model, checks.masked_as_nan(X), reset=False, **_FEATURES)


def for_fit(model: BaseEstimator, X: Any, y: Any) -> tuple[Array, Array, Array]:
    """Finite floats in any layout, the sorted classes, and y as their numbers."""
    data, encoded = _plain_features(X), _plain_labels(y)
    if data is not None and encoded and len(encoded[1]) == len(data):
        validate_data(model, X, skip_check_array=True)  # notes the columns
        checks.require_finite("X", data)
        return data, *encoded
    checks.require_labels(y)
    data, labels = validate_data(model, checks.masked_as_nan(X), y, **_FEATURES)
    checks.require_finite("X", data)
    check_classification_targets(labels)
    classes, numbers = np.unique(labels, return_inverse=True)
    return data, classes, numbers.astype(np.int64)


def _names(X: Any) -> list:
    return X.columns.tolist() if type(X) is pd.DataFrame else []


def _plain_features(X: Any) -> Array | None:
    if type(X) is pd.DataFrame and X.size:
        dtypes = set(X.dtypes.tolist())
        if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in dtypes):
            return X.to_numpy(FLOAT32 if np.result_type(*dtypes) == FLOAT32 else FLOAT64)
    plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in (FLOAT64, FLOAT32)
    return X if plain else None


def _plain_labels(y: Any) -> tuple[Array, Array] | None:
    """Whole numbers or text, found by hashing, where scikit-learn sorts every row."""
    if type(y) not in (np.ndarray, pd.Series) or y.ndim != 1 or y.dtype.kind not in "iubUO":
        return None
    try:
        codes, found = pd.factorize(y)
    except TypeError, ValueError:  # such as lists for labels, or a foreign byte order
        return None
    # Nearly as many classes as rows deserve scikit-learn's warning.
    if not 0 < 2 * len(found) <= len(y) or codes.min() < 0:
        return None
    if y.dtype.kind == "O" and not all(isinstance(label, str) for label in found):
        return None
    classes, numbers = np.unique(column_or_1d(found), return_inverse=True)
    return classes, numbers.astype(np.int64).take(codes)
