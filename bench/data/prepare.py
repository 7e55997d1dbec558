"""From raw columns to the float32 features that a model trains on, as scikit-learn steps."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import check_array

from impls import Array

from .columns import LEAST_LEVEL_ROWS
from .dataset import Column, DataError, Dataset, counted
from .values import as_levels, as_numbers, tidy

MOST_LEVELS = 50


class PickColumns(TransformerMixin, BaseEstimator):
    """The named columns: first `numbers` as floats, then `texts`, with NaN for ?, NA and so on."""

    def __init__(self, numbers: Sequence[str | int] = (), texts: Sequence[str | int] = ()) -> None:
        self.numbers = numbers
        self.texts = texts

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        table = pd.DataFrame(X).rename(columns=tidy)
        if absent := [key for key in (*self.numbers, *self.texts) if str(key) not in table]:
            raise DataError(f"the table has no column {absent[0]!r}")
        picked = {}
        for key in map(str, self.numbers):
            picked[key], is_word = as_numbers(table[key])
            if is_word.any():
                raise DataError(f"{table[key][is_word].iloc[0]!r} in {key!r} is not a number")
        texts = {key: as_levels(table[key]) for key in map(str, self.texts)}
        return pd.DataFrame(picked | texts, table.index)

    def __sklearn_is_fitted__(self) -> bool:
        return True


class Scale(TransformerMixin, BaseEstimator):
    """To float32: standardized, or for `pixels` divided by the largest, which keeps zeros."""

    def __init__(self, pixels: bool = False) -> None:
        self.pixels = pixels

    def fit(self, X: Any, y: Any = None) -> Self:
        X = _dense(X)
        if self.pixels:
            self.spread_ = np.array(X.max(), np.result_type(X, np.float32))
            self.centre_ = np.zeros_like(self.spread_)
        else:
            low = X.min(axis=0)
            constant = low == X.max(axis=0)  # rounding can leave their spread just above zero
            self.centre_ = np.where(constant, low, X.mean(axis=0, dtype=np.float64))
            self.spread_ = np.where(constant, np.inf, X.std(axis=0, dtype=np.float64))
        return self

    @np.errstate(all="ignore")
    def transform(self, X: Any) -> Array:
        scaled = ((_dense(X) - self.centre_) / self.spread_).astype(np.float32, copy=False)
        finite = np.isfinite(scaled).all(axis=0)
        if not finite.all():
            raise DataError(f"feature {finite.argmin() + 1} does not fit float32 once it is scaled")
        return scaled

    def in_words(self) -> str:
        if self.pixels:
            return f"divided by the training maximum, {self.spread_:g}"
        return "standardized by each column's training mean and deviation"


def _dense(X: Any) -> Array:
    checked = check_array(X, accept_sparse=True)
    return checked if isinstance(checked, np.ndarray) else checked.toarray()


def preparation(dataset: Dataset, train: Array) -> Pipeline:
    """The steps that suit this data, fitted on the rows `train`."""
    is_text = [column.is_text for column in dataset.columns]
    numbers = dataset.X[train]
    if any(is_text):
        numbers = numbers[:, np.logical_not(is_text)].astype(float)
    scale = Scale(pixels=_are_pixels(numbers))
    if not dataset.columns:
        return make_pipeline(scale).fit(numbers)
    pick = PickColumns(
        [column.key for column in dataset.columns if not column.is_text] or (),
        [column.key for column in dataset.columns if column.is_text] or (),
    )
    encode = OneHotEncoder(
        min_frequency=min(LEAST_LEVEL_ROWS, -(-len(train) // 50)),
        max_categories=MOST_LEVELS,
        handle_unknown="infrequent_if_exist",
        sparse_output=False,
        dtype="float32",
    )
    fill = SimpleImputer(keep_empty_features=True)
    branches = []
    if pick.numbers:
        branches.append(("numbers", make_pipeline(fill, scale), slice(len(pick.numbers))))
    if pick.texts:
        branches.append(("texts", encode, slice(len(pick.numbers), None)))
    return make_pipeline(pick, ColumnTransformer(branches)).fit(dataset.features(train))


def _are_pixels(X: Array) -> bool:
    """Pixels share one unit, and their zeros are work that the Numba form skips."""
    if not X.size or not X.min() >= 0 or np.count_nonzero(X) > 0.75 * X.size:
        return False
    high = X.max(axis=0)
    return bool(high.any() and np.median(high[high > 0]) >= high.max() / 2)


def treatments(dataset: Dataset, fitted: Pipeline) -> tuple[str, dict[str, str]]:
    """In words, what is done to the features as a whole, and to each column of a table."""
    if not dataset.columns:
        return fitted[-1].in_words(), {}
    branches = fitted[-1].named_transformers_
    gaps = dict(zip(dataset.columns, pd.isna(dataset.X).sum(axis=0).tolist(), strict=True))
    done: dict[Column, str] = {}
    overall = []
    if "numbers" in branches:
        fill, scale = branches["numbers"]
        overall.append(scale.in_words())
        numbers = (column for column in gaps if not column.is_text)
        for column, mean in zip(numbers, fill.statistics_, strict=True):
            done[column] = scale.in_words() if scale.pixels else "standardized"
            if gaps[column]:
                done[column] += f"; {counted(gaps[column], 'gap')} filled with the mean, {mean:.4g}"
    if "texts" in branches:
        encode = branches["texts"]
        overall.append("with text one-hot encoded")
        texts = (column for column in gaps if column.is_text)
        found = zip(texts, encode.categories_, encode.infrequent_categories_, strict=True)
        for column, levels, rare in found:
            done[column] = f"one-hot encoded: {counted(len(levels), 'level')}"
            if rare is not None and len(rare) > 1:
                done[column] += f", of which {len(rare):,} rare ones are pooled"
            if gaps[column]:
                done[column] += f"; {counted(gaps[column], 'gap')} filled with a level of their own"
    return ", ".join(overall), {str(column): done[column] for column in gaps}
