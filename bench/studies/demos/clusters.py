"""Logistic regression, QDA and naive Bayes on three overlapping clusters."""

from hotkernels.results.showcase import Clusters
from impls.models import QDA, NaiveBayes, from_sklearn

from . import maps, recipes, sets
from .effort import Effort
from .scoring import compare, score, trained


def measure(effort: Effort) -> Clusters:
    task = sets.three_clusters()
    models = {
        "logistic regression": recipes.linear_model("GD"),
        "QDA": QDA(),
        "naive Bayes": NaiveBayes(),
    }
    unlike = {"logistic regression": "uses L-BFGS and an L2 penalty, where ours is plain GD"}
    fits, loaded = [], []
    for name, model in models.items():
        rival = recipes.CLUSTER_ESTIMATORS[name]()
        ours, theirs = trained(model, task), trained(rival, task)
        fits.append(compare(task, name, ours, rival, theirs, unlike.get(name, "")))
        loaded.append(compare(task, name, score(from_sklearn(rival), task), rival))
    return Clusters(fits=fits, loaded=loaded, atlas=maps.atlas(task, models))
