"""advice.py, written from the very estimators that were tried. Users' words appear only as repr."""

import inspect
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from hotkernels.results.advice import Contender

from .. import StudyOptions

WIDTH = 88
PUBLIC_MODULES = frozendict({"impls.models.network": "impls.models"})
ALWAYS_SHOWN = ("hidden", "hidden_layer_sizes", "activation", "step", "epochs", "batch_size")

PIPELINES = """\
{imports}


def prepare():
    return {prepare}


model = {model}

# Keep momentum=0, or the step is too large. Its warning about max_iter is expected.{whole_set}
sklearn_model = {sklearn_model}
"""
SCRIPT = '''\
"""The recipe that hotkernels tried, for both libraries: model.fit(X, y), on raw feature columns.

Run this file to repeat the trial.
"""

{pipelines}
if __name__ == "__main__":
    from hotkernels.bench.data import load, split
    from hotkernels.bench.studies.recipe.trial import score_again

    splits = split(load{source!r}, train_rows={train_rows!r})
    for name, pipeline, seeds, promised in [
{trials}
    ]:
        score = score_again(pipeline, splits, {metric!r}, seeds)
        print(f"{{name}}: test {metric} {{score:.4f}} (promised {{promised:.4f}})")
'''


def pipelines(prepare: Pipeline, model: BaseEstimator, sklearn_model: BaseEstimator) -> str:
    """The code to paste."""
    writer = _Writer()
    parts = {"prepare": writer.source(prepare, indent=4)}
    for name, estimator in (("model", model), ("sklearn_model", sklearn_model)):
        parts[name] = _group("make_pipeline(", ["prepare()", writer.source(estimator, 4)], ")", 0)
    whole_set = (
        "" if model.batch_size else "\n# It clips batch_size to the rows, and warns of that."
    )
    return PIPELINES.format(imports=writer.imports(), whole_set=whole_set, **parts)


def script(
    pipelines: str,
    options: StudyOptions,
    train_rows: int | None,
    metric: str,
    trials: dict[str, Contender],
) -> str:
    lines = []
    for name, contender in trials.items():
        seeds = [fit.seed for fit in contender.fits]
        promised = sum(fit.score or 0 for fit in contender.fits) / len(seeds)
        lines.append(f"        ({name!r}, {name}, {seeds}, {promised:.6f}),")
    return SCRIPT.format(
        pipelines=pipelines,
        source=(_from_anywhere(options.data), options.label_column, options.classes),
        train_rows=train_rows,
        metric=metric,
        trials="\n".join(lines),
    )


def _from_anywhere(source: str | None) -> str | None:
    """A path that works from any folder, and does not give away the user's home."""
    if source in (None, "mnist"):
        return source
    path, home = Path(os.path.abspath(os.path.expanduser(source))), Path.home()
    return str("~" / path.relative_to(home) if path.is_relative_to(home) else path)


class _Writer:
    """scikit-learn's own repr leaves out the middle of long lists, and says nothing of imports."""

    def __init__(self) -> None:
        self.names: dict[str, set[str]] = defaultdict(set)

    def imports(self) -> str:
        return "\n".join(
            f"from {module} import {', '.join(sorted(names))}"
            for module, names in sorted(self.names.items())
        )

    def source(self, value: Any, indent: int) -> str:
        def each(items: Sequence[Any]) -> list[str]:
            return [self.source(item, indent + 4) for item in items]

        if isinstance(value, Pipeline):
            self.names["sklearn.pipeline"].add("make_pipeline")
            return _group("make_pipeline(", each([step for _, step in value.steps]), ")", indent)
        if isinstance(value, ColumnTransformer):
            self.names["sklearn.compose"].add("make_column_transformer")
            branches = each([branch[1:] for branch in value.transformers])
            return _group("make_column_transformer(", branches, ")", indent)
        if isinstance(value, BaseEstimator):
            kind = type(value)
            module = PUBLIC_MODULES.get(kind.__module__, kind.__module__.partition("._")[0])
            self.names[module].add(kind.__name__)
            settings = [
                f"{name}={self.source(getattr(value, name), indent + 4)}"
                for name, parameter in inspect.signature(kind).parameters.items()
                if name in ALWAYS_SHOWN or repr(getattr(value, name)) != repr(parameter.default)
            ]
            return _group(f"{kind.__name__}(", settings, ")", indent)
        if isinstance(value, list):
            return _group("[", each(value), "]", indent)
        if isinstance(value, tuple) and len(value) > 1:
            return _group("(", each(value), ")", indent)
        if isinstance(value, slice):
            return f"slice({value.start or 0}, {value.stop})"
        return repr(value)


def _group(opening: str, items: list[str], closing: str, indent: int) -> str:
    """On one line if that is short, and otherwise on as few as the items fit."""
    line = f"{opening}{', '.join(items)}{closing}"
    if "\n" not in line and indent + len(line) <= WIDTH - len("numbers=,"):
        return line
    lines: list[str] = []
    for item in items:
        joined = f"{lines[-1]} {item}," if lines else ""
        if joined and "(" not in joined.replace("=(", "") and indent + 4 + len(joined) <= WIDTH:
            lines[-1] = joined
        else:
            lines.append(f"{item},")
    margin = " " * indent
    return "\n".join([opening, *(f"{margin}    {each}" for each in lines), margin + closing])
