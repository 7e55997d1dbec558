"""The kernels doing real work: each model trained in the Numba form, beside scikit-learn's."""

from typing import Any

from hotkernels.results.showcase import Showcase

from . import StudyOptions
from .demos import binary, clusters, deep, hidden_layer, published, softmax, trig
from .demos.effort import SHORT, WHOLE

DEMOS = (binary, softmax, trig, clusters, hidden_layer, deep, published)


def run(options: StudyOptions) -> dict[str, Any]:
    effort = SHORT if options.profile == "quick" else WHOLE
    entries = {}
    for demo in DEMOS:
        name = demo.__name__.rpartition(".")[2]
        options.progress(f"showcase: {name.replace('_', ' ')}")
        entries[name] = demo.measure(effort)
    return Showcase(shortened=effort is SHORT, **entries).model_dump(mode="json")
