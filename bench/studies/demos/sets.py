"""The demos' data. The separable set, the moons and the blobs follow USC CSCI 567's recipes."""

from typing import NamedTuple

import numpy as np
from sklearn.datasets import make_blobs, make_classification, make_moons
from sklearn.model_selection import train_test_split

from impls import Array

from ...data import Dataset, Part, embedded_digits, split

COURSE_SEED = 42


class Task(NamedTuple):
    name: str
    train: Part
    test: Part


def separable() -> Task:
    X, y = make_classification(
        500, 2, n_informative=1, n_redundant=0, n_clusters_per_class=1, random_state=COURSE_SEED
    )
    return _course_split("separable set", X, y)


def moons() -> Task:
    return _course_split("two moons", *make_moons(500, noise=0.2, random_state=COURSE_SEED))


def three_blobs() -> Task:
    centres = [(-0.5, 1), (0, 1.5), (0.5, 1)]
    X, y = make_blobs(2000, centers=centres, cluster_std=0.2, random_state=COURSE_SEED)
    return _course_split("3 blobs", X, y)


def five_blobs() -> Task:
    centres = [(0, 5), (10, 0), (0, -5), (-5, 2), (4, 1)]
    X, y = make_blobs(500, centers=centres, cluster_std=2, random_state=COURSE_SEED)
    return _course_split("5 blobs", X, y)


def three_clusters() -> Task:
    """Overlapping Gaussians of unequal sizes and shapes, like those of Toronto's CSC 311."""
    rng = np.random.default_rng(0)
    means = [(0.6, 0.4), (2.5, 2.2), (-1.2, 2.3)]
    covariances = np.array([[[2, 0], [0, 2]], [[1, 0.7], [0.7, 1]], [[1, -0.9], [-0.9, 1]]])
    counts = [1000, 500, 300]

    def draw() -> Part:
        clusters = [
            mean + rng.standard_normal((count, 2)) @ np.linalg.cholesky(covariance).T
            for mean, covariance, count in zip(means, covariances, counts, strict=True)
        ]
        order = rng.permutation(sum(counts))
        return Part(np.vstack(clusters)[order], np.repeat([0, 1, 2], counts)[order])

    return Task("three clusters", draw(), draw())


def digits() -> Task:
    return _stratified("digits", embedded_digits())


def two_digits() -> Task:
    return _stratified("digits 4 and 5", embedded_digits().only(("4", "5")))


def binarized(task: Task) -> Task:
    """Digits from 5 up become class 1."""
    train, test = (Part(X, (y >= 5).astype(np.int64)) for X, y in (task.train, task.test))
    return Task(f"binarized {task.name}", train, test)


def _course_split(name: str, X: Array, y: Array) -> Task:
    X, X_test, y, y_test = train_test_split(X, y, train_size=0.7, random_state=COURSE_SEED)
    return Task(name, Part(X, y), Part(X_test, y_test))


def _stratified(name: str, dataset: Dataset) -> Task:
    splits = split(dataset)
    return Task(name, splits.train, splits.test)
