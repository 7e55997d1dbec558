"""Underfitting, overfitting and cross-validation on 25 noisy points."""

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from hotkernels.results.showcase import Trig, TrigChoice, TrigFit
from impls import Array, vectorized
from impls.models import TrigRegression, TrigRegressionCV

from .effort import Effort
from .scoring import timed_fit

MAX_K, FOLDS, NOISE = 12, 5, 3.0


def noisy_points() -> tuple[tuple[Array, Array], tuple[Array, Array]]:
    """25 training and 1000 test points in [0, π], each as (x, y)."""
    rng = np.random.default_rng(0)

    def draw(count: int) -> tuple[Array, Array]:
        x = (rng.permutation(count) + rng.random(count)) * np.pi / count  # one in each interval
        return x, 14 * np.sin(4 * x) + 8 * np.cos(3 * x) + rng.normal(0, NOISE, count)

    return draw(25), draw(1000)


def measure(effort: Effort) -> Trig:
    train, test = noisy_points()
    ours = TrigRegressionCV(MAX_K, folds=FOLDS)
    seconds = timed_fit(ours, *train)
    models = [TrigRegression(k).fit(*train) for k in range(1, MAX_K + 1)]
    return Trig(
        x=train[0].tolist(),
        y=train[1].tolist(),
        x_range=(0, np.pi),
        noise_variance=NOISE**2,
        folds=FOLDS,
        fits=[
            TrigFit(
                k=model.k,
                curve=model.predict(np.linspace(0, np.pi, 200)).round(2).tolist(),
                train_error=model.mean_squared_error(*train),
                test_error=model.mean_squared_error(*test),
            )
            for model in models
        ],
        train_errors=ours.train_errors_.tolist(),
        validation_errors=ours.validation_errors_.tolist(),
        ours=TrigChoice(
            k=ours.k_,
            weights=ours.weights_.tolist(),
            test_error=ours.mean_squared_error(*test),
            seconds=seconds,
        ),
        theirs=_grid_search(train, test),
    )


def _grid_search(train: tuple[Array, Array], test: tuple[Array, Array]) -> TrigChoice:
    # scikit-learn has no such features. Its default `tol` would truncate the larger fits.
    features = FunctionTransformer(vectorized.trig_features)
    solver = LinearRegression(fit_intercept=False, tol=len(train[0]) * np.finfo(float).eps)
    search = GridSearchCV(
        Pipeline([("features", features), ("solver", solver)]),
        {"features__kw_args": [{"k": k} for k in range(MAX_K + 1)]},
        scoring="neg_mean_squared_error",
        cv=KFold(FOLDS),
    )
    seconds = timed_fit(search, *train)
    return TrigChoice(
        k=search.best_index_,
        weights=search.best_estimator_["solver"].coef_.tolist(),
        test_error=mean_squared_error(test[1], search.predict(test[0])),
        seconds=seconds,
    )
