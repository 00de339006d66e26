"""Writes and reads model files.

docs/reference/model-file.md describes the format. Every name in a file is spelt out here, in
`Header` or in a view's `FILE_ARRAYS`, so renaming a field elsewhere cannot change it.
"""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np

from nextlabel.learning import Index, Model, Recipe, Rule, Task
from nextlabel.learning.index.graph import Graph
from nextlabel.learning.index.views.base import View
from nextlabel.learning.index.vocabulary import Vocabulary
from nextlabel.learning.link import Link
from nextlabel.learning.models import predictor, reliance
from nextlabel.learning.models.classifier import Classifier
from nextlabel.learning.text.tokens import OWN_VECTORS
from nextlabel.offline.header import FORMAT, About, Header, RuleRecord, ViewRecord, from_fields
from nextlabel.offline.predictor import Predictor

# The name in the file of each field.
_CLASSIFIER = {"columns": "columns", "weights": "weights", "intercepts": "intercepts"}
_GRAPH = {"weights": "edge_weights", "scales": "edge_scales"}
_PROPAGATION = {
    "scores": "propagation_scores",
    "weight": "propagation_weight",
    "kept": "propagation_kept",
    "offsets": "propagation_offsets",
}
# The header's `recipe`, whose names are those of a corpus's settings.
_INDEX_SETTINGS = "min_frequency", "bigrams", "stop_words", "negation", "edge_weight"
_OTHER_SETTINGS = "preset", "c", "alpha", "mu"


def save(file: IO[bytes], model: Model, about: About) -> None:
    index, task, cut = model.index, model.task, model.cut
    spans = index.layout.view_spans
    # Until a rebuild is done, the index has older settings than the model.
    recipe = {name: getattr(index.vocabulary.settings, name) for name in _INDEX_SETTINGS}
    recipe |= {name: getattr(model.recipe, name) for name in _OTHER_SETTINGS}
    rules = [RuleRecord(cause=r.cause, effect=r.effect, implies=r.implies) for r in task.rules]
    # Format 1 can describe neither a cut nor the views of the `default` preset.
    is_plain = len(spans) == 1 and not cut
    about = replace(about, format=1 if is_plain else FORMAT)
    header = Header(
        **vars(about),
        recipe=recipe,
        task={"n_classes": task.n_classes, "multi_label": task.multi_label, "rules": rules},
        words=index.vocabulary.words,
        threshold=model.classifier.threshold,
        allows_none=model.classifier.allows_none,
        link_gain=model.classifier.link.gain,
        link_bend=model.classifier.link.bend,
        cut={"column": cut.column, "threshold": cut.threshold} if cut else None,
        views=[ViewRecord(span.kind, span.source, span.scale**2) for span in spans],
    )
    arrays = {
        "header": np.frombuffer(header.to_json(), np.uint8),
        "terms": index.vocabulary.codes,
        **_arrays(reliance.distilled(index, model.classifier), _CLASSIFIER),
        **_arrays(index.graph, _GRAPH),
    }
    for view in index.views:
        arrays |= _arrays(view, _view_arrays(type(view), view.name.source, index.vector_names))
    if about.propagate:
        arrays |= _arrays(model.propagation(), _PROPAGATION)
    np.savez(file, allow_pickle=False, **arrays)


def load(file: str | PathLike[str] | IO[bytes], *, as_arrays: bool = False) -> Predictor:
    """`as_arrays` chooses what `Predictor.predict` returns."""
    header_json, arrays = _read(file)
    header = Header.from_json(header_json)

    recipe = from_fields(Recipe, header.recipe)
    vocabulary = Vocabulary(recipe.indexing, header.words, arrays["terms"])
    if header.format == 1:
        described = _views_of_format_1(header, arrays)
        if "vector_mean" in arrays:  # its vectors were not stretched
            arrays["vector_axes"] = np.zeros((len(arrays["vector_mean"]), 0), np.float32)
    else:
        described = header.views
    views = _views(described, recipe, arrays)
    shares = [view.share for view in described]
    index = Index.of_columns(vocabulary, views, Graph(**_fields(arrays, _GRAPH)), shares)

    rules = tuple(Rule(r["cause"], r["effect"], r["implies"]) for r in header.task["rules"])
    task = Task(header.task["n_classes"], header.task["multi_label"], rules)
    classifier = Classifier(
        **_fields(arrays, _CLASSIFIER),
        allows_none=header.allows_none,
        threshold=header.threshold,
        link=Link(header.link_gain, header.link_bend),
    )
    propagation = None
    if header.propagate:
        propagation = recipe.method.propagation(**_fields(arrays, _PROPAGATION))
    cut = predictor.Cut(header.cut["column"], header.cut["threshold"]) if header.cut else None
    loaded = predictor.Predictor(task, classifier, index.graph, propagation, cut)
    return Predictor(header.about, index, loaded, as_arrays)


def _read(file: str | PathLike[str] | IO[bytes]) -> tuple[bytes, dict[str, Any]]:
    """The header, and the other arrays by name."""
    try:
        archive = np.load(file, allow_pickle=False)
        if isinstance(archive, np.ndarray):
            raise ValueError("It is one array.")
        with archive:
            arrays = dict(archive)
        return arrays.pop("header").tobytes(), arrays
    except (BadZipFile, EOFError, KeyError, ValueError):
        # NumPy takes any other file for a pickle, and advises loading it unsafely.
        raise ValueError(
            "This is not a whole model file. If it was downloaded, it may hold an error instead."
        ) from None


def _views_of_format_1(header: Header, arrays: Mapping[str, Any]) -> list[ViewRecord]:
    """Its views and their shares were fixed, and follow from the arrays that it has."""
    if "grams" not in arrays:
        return [ViewRecord("words", None, 1)]
    if "vector_mean" not in arrays:
        shares = {"words": 0.35, "characters": 0.35, "topics": 0.3}
        return [ViewRecord(kind, None, share) for kind, share in shares.items()]
    shares = {"words": 0.15, "characters": 0.15, "topics": 0.125}
    source = header.embeddings or OWN_VECTORS
    of_vectors = [ViewRecord("vectors", source, 0.425), ViewRecord("anchors", source, 0.15)]
    return [ViewRecord(kind, None, share) for kind, share in shares.items()] + of_vectors


def _view_arrays(kind: type[View], source: str | None, sources: list[str]) -> dict[str, str]:
    """The arrays of the second source of vectors end in `_2`, and so on."""
    position = 0 if source is None else sources.index(source)
    suffix = f"_{position + 1}" if position else ""
    return {field: name + suffix for field, name in kind.FILE_ARRAYS.items()}


def _views(described: list[ViewRecord], recipe: Recipe, arrays: Mapping[str, Any]) -> list[View]:
    kinds = {kind.KIND: kind for kind in recipe.views}
    sources = list(dict.fromkeys(view.source for view in described if view.source is not None))
    views = []
    for view in described:
        kind = kinds[view.kind]
        fields = _fields(arrays, _view_arrays(kind, view.source, sources))
        if view.source is not None:
            fields["source"] = view.source
        views.append(kind(**fields))
    return views


def _arrays(value: object, file_names: Mapping[str, str]) -> dict[str, Any]:
    return {name: getattr(value, field) for field, name in file_names.items()}


def _fields(arrays: Mapping[str, Any], file_names: Mapping[str, str]) -> dict[str, Any]:
    # Indexing by () turns an array of no dimensions back into a number.
    return {field: arrays[name][()] for field, name in file_names.items()}
