"""A classifier as one file, to predict with no service.

    classifier = offline.load("reviews.npz")
    classifier.predict(["Flimsy, and it leaks."])

docs/reference/model-file.md describes the format. Every name in a file is spelt out in this module
or in a view's `FILE_ARRAYS`, so renaming a field elsewhere cannot change it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import IO, Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from nextlabel.encoders import Encoder, Identity, load_unrecorded, recorded
from nextlabel.learning import Index, Model, Recipe, Rule, Task
from nextlabel.learning.arrays import Floats
from nextlabel.learning.index.graph import Graph
from nextlabel.learning.index.views import AnyView
from nextlabel.learning.index.views.base import View
from nextlabel.learning.index.vocabulary import Vocabulary
from nextlabel.learning.link import Link
from nextlabel.learning.models import predictor, reliance
from nextlabel.learning.models.classifier import Classifier
from nextlabel.learning.text.tokens import OWN_VECTORS
from nextlabel.settings import Settings

FORMAT = 2  # the latest. A file has the earliest format that holds all of it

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


class About(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    corpus: str
    version: int
    classes: list[str]
    embeddings: str | None  # the name of the first encoder
    propagate: bool
    encoders: list[Identity] = []

    def __eq__(self, other: object) -> bool:
        """`save` chooses the format, and what is loaded should equal what was saved."""
        if not isinstance(other, About):
            return NotImplemented
        fields = set(About.__struct_fields__) - {"format"}
        return all(getattr(self, field) == getattr(other, field) for field in fields)


class _Rule(msgspec.Struct):
    cause: int
    effect: int
    implies: bool


class _Task(msgspec.Struct):
    n_classes: int
    multi_label: bool
    rules: list[_Rule]


class _Cut(msgspec.Struct):
    column: int
    threshold: float


class _View(msgspec.Struct):
    kind: str
    source: str | None
    share: float


class _Header(About, frozen=True, kw_only=True):
    recipe: dict[str, Any]
    task: _Task
    words: list[str]
    threshold: float
    allows_none: bool
    link_gain: float = 1
    link_bend: float = 0
    cut: _Cut | None = None
    views: list[_View] = []  # format 1 has none: see `_views_of_format_1`


@dataclass(frozen=True)
class Predictor:
    about: About
    _columns: Index  # with no documents
    _predictor: predictor.Predictor

    @property
    def classes(self) -> list[str]:
        return self.about.classes

    def probabilities(self, texts: Sequence[str] = (), vectors: ArrayLike | None = None) -> Floats:
        """(texts, classes). `vectors` are for a corpus whose documents came with theirs.

        They need no texts.
        """
        if isinstance(texts, str):
            raise TypeError("Pass a list of texts.")
        own = None if vectors is None else np.asarray(vectors, np.float32)
        if own is not None and not len(texts):
            texts = [""] * len(own)
        features = self._columns.features_of(texts, self._vectors(texts, own) if len(texts) else {})
        return self._predictor.predict_new(features, propagate=self.about.propagate)

    def predict(self, texts: Sequence[str] = (), vectors: ArrayLike | None = None) -> list[Any]:
        """The class of each text or, if the corpus is multi-label, the list of them."""
        chosen = self._predictor.decide(self.probabilities(texts, vectors))
        names = [[self.classes[column] for column in np.flatnonzero(row)] for row in chosen]
        return names if self._predictor.task.multi_label else [each[0] for each in names]

    def _vectors(self, texts: Sequence[str], own: Floats | None) -> dict[str, Floats]:
        sources = self._columns.vector_names
        if own is not None and (own.ndim != 2 or len(own) != len(texts)):
            raise ValueError("Pass a list of vectors, with one for each text.")
        if own is not None and len(sources) == 1:  # they may also stand in for an encoder's
            return {sources[0]: own}
        vectors = {} if own is None else {OWN_VECTORS: own}
        return vectors | {
            name: self._encode(name, texts) for name in sources if name not in vectors
        }

    def _encode(self, source: str, texts: Sequence[str]) -> Floats:
        for identity in self.about.encoders:
            if identity.name == source:
                vectors = recorded.reload(identity, Settings.read()).encode(texts)
                return vectors.astype(recorded.KEPT_PRECISION).astype(np.float32)
        return self._unrecorded_encoder.encode(texts)

    @cached_property
    def _unrecorded_encoder(self) -> Encoder:
        if self.about.encoders or not self.about.embeddings:
            raise ValueError("This corpus's documents came with vectors, so pass `vectors` too.")
        return load_unrecorded(self.about.embeddings)


def save(file: IO[bytes], model: Model, about: About) -> None:
    index, task = model.index, model.task
    # Until a rebuild is done, the index has older settings than the model.
    recipe = {name: getattr(index.vocabulary.settings, name) for name in _INDEX_SETTINGS}
    recipe |= {name: getattr(model.recipe, name) for name in _OTHER_SETTINGS}
    rules = [_Rule(rule.cause, rule.effect, rule.implies) for rule in task.rules]
    # Format 1 can describe neither a cut nor the views of the `default` preset.
    is_plain = len(index.views) == 1 and not model.cut
    about = msgspec.structs.replace(about, format=1 if is_plain else FORMAT)
    header = _Header(
        **msgspec.structs.asdict(about),
        recipe=recipe,
        task=_Task(task.n_classes, task.multi_label, rules),
        words=index.vocabulary.words,
        threshold=model.classifier.threshold,
        allows_none=model.classifier.allows_none,
        link_gain=model.classifier.link.gain,
        link_bend=model.classifier.link.bend,
        cut=_Cut(model.cut.column, model.cut.threshold) if model.cut else None,
        views=[_View(span.kind, span.source, span.scale**2) for span in index.layout.view_spans],
    )
    arrays = {
        "header": np.frombuffer(msgspec.json.encode(header), np.uint8),
        "terms": index.vocabulary.codes,
        **_arrays(reliance.distilled(index, model.classifier), _CLASSIFIER),
        **_arrays(index.graph, _GRAPH),
    }
    for view in index.views:
        arrays |= _arrays(view, _view_arrays(type(view), view.name.source, index.vector_names))
    if about.propagate:
        arrays |= _arrays(model.propagation(), _PROPAGATION)
    np.savez(file, allow_pickle=False, **arrays)


def load(file: str | PathLike[str] | IO[bytes]) -> Predictor:
    with np.load(file, allow_pickle=False) as archive:
        arrays = dict(archive)
    fields = msgspec.json.decode(arrays["header"].tobytes())
    if fields["format"] > FORMAT:
        raise ValueError(f"The model is in format {fields['format']}. Upgrade nextlabel.")
    header = msgspec.convert(fields, _Header)

    recipe = msgspec.convert(header.recipe, Recipe)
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

    rules = tuple(Rule(rule.cause, rule.effect, rule.implies) for rule in header.task.rules)
    task = Task(header.task.n_classes, header.task.multi_label, rules)
    classifier = Classifier(
        **_fields(arrays, _CLASSIFIER),
        allows_none=header.allows_none,
        threshold=header.threshold,
        link=Link(header.link_gain, header.link_bend),
    )
    propagation = None
    if header.propagate:
        propagation = recipe.method.propagation(**_fields(arrays, _PROPAGATION))
    cut = predictor.Cut(header.cut.column, header.cut.threshold) if header.cut else None
    loaded = predictor.Predictor(task, classifier, index.graph, propagation, cut)
    return Predictor(msgspec.convert(fields, About), index, loaded)


def _views_of_format_1(header: _Header, arrays: Mapping[str, Any]) -> list[_View]:
    """Its views and their shares were fixed, and follow from the arrays that it has."""
    if "grams" not in arrays:
        return [_View("words", None, 1)]
    if "vector_mean" not in arrays:
        shares = {"words": 0.35, "characters": 0.35, "topics": 0.3}
        return [_View(kind, None, share) for kind, share in shares.items()]
    shares = {"words": 0.15, "characters": 0.15, "topics": 0.125}
    source = header.embeddings or OWN_VECTORS
    of_vectors = [_View("vectors", source, 0.425), _View("anchors", source, 0.15)]
    return [_View(kind, None, share) for kind, share in shares.items()] + of_vectors


def _view_arrays(kind: type[View], source: str | None, sources: list[str]) -> dict[str, str]:
    """The arrays of the second source of vectors end in `_2`, and so on."""
    position = 0 if source is None else sources.index(source)
    suffix = f"_{position + 1}" if position else ""
    return {field: name + suffix for field, name in kind.FILE_ARRAYS.items()}


def _views(described: list[_View], recipe: Recipe, arrays: Mapping[str, Any]) -> list[AnyView]:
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
