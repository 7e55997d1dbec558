"""Columns that alone predict the label: often a leak, which flatters every score."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from impls import Array

from .dataset import Dataset

ALMOST_PERFECT = 0.97  # balanced accuracy, so that a rare class cannot be ignored
MOST_ROWS = 2000  # shared equally among the classes
LEAST_HELD_ROWS = 12  # fewer can be right by luck


def giveaways(dataset: Dataset, train: Array, held: Array) -> dict[str, float]:
    """Each such column, with the balanced accuracy on `held` of a tree that sees only it."""
    if len(held) < LEAST_HELD_ROWS:
        return {}
    y, classes = dataset.y, len(dataset.classes)
    train, held = (
        rows[pd.Series(y[rows]).groupby(y[rows]).cumcount() < -(-MOST_ROWS // classes)]
        for rows in (train, held)
    )
    tree = DecisionTreeClassifier(max_leaf_nodes=16 * classes, class_weight="balanced")
    found = {}
    for column, cells in zip(dataset.columns, dataset.X[np.r_[train, held]].T, strict=True):
        # Ranks, since a tree works in float32.
        ranks = pd.factorize(cells if column.is_text else cells.astype(float), sort=True)[0]
        seen, unseen = np.split(ranks[:, None], [len(train)])
        right = tree.fit(seen, y[train]).predict(unseen) == y[held]
        score = float(pd.Series(right).groupby(y[held]).mean().mean())
        if score >= ALMOST_PERFECT:
            found[str(column)] = score
    return found
