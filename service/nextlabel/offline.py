"""A classifier as one file, to predict with no service. docs/exports.md describes the format.

classifier = offline.load("reviews.npz")
classifier.predict(["Flimsy, and it leaks."])
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import IO, Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from nextlabel.encoders.onnx import Encoder
from nextlabel.learning import Index, Labels, Model, Recipe, Task
from nextlabel.learning.arrays import Floats, indicators
from nextlabel.learning.index.graph import Graph
from nextlabel.learning.index.vectors import VectorView
from nextlabel.learning.index.views import Topics, Views
from nextlabel.learning.index.vocabulary import Vocabulary
from nextlabel.learning.models.classifier import Classifier, Gaussian, Propagation

FORMAT = 1


class About(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    corpus: str
    version: int
    classes: list[str]
    embeddings: str | None
    propagate: bool


class _Header(About, frozen=True, kw_only=True):
    recipe: Recipe
    task: Task
    words: list[str]
    threshold: float
    allows_none: bool


@dataclass(frozen=True)
class Predictor:
    about: About
    _model: Model

    @property
    def classes(self) -> list[str]:
        return self.about.classes

    def probabilities(self, texts: Sequence[str], vectors: ArrayLike | None = None) -> Floats:
        """Texts × classes. `vectors` are for a corpus whose documents came with theirs."""
        if isinstance(texts, str):
            raise TypeError("Pass a list of texts.")
        index, own = self._model.index, None if vectors is None else np.asarray(vectors, np.float32)
        if own is None and len(texts) and index.views and index.views.vectors:
            own = self._encoder.encode(texts)
        features = index.features_of(texts, own)
        return self._model.predict_new(features, propagate=self.about.propagate)

    def predict(self, texts: Sequence[str], vectors: ArrayLike | None = None) -> list[Any]:
        """The class of each text or, if the corpus is multi-label, the list of them."""
        chosen = self._model.decide(self.probabilities(texts, vectors))
        names = [[self.classes[column] for column in np.flatnonzero(row)] for row in chosen]
        return names if self._model.task.multi_label else [each[0] for each in names]

    @cached_property
    def _encoder(self) -> Encoder:
        if not self.about.embeddings:
            raise ValueError("This corpus's documents came with vectors, so pass `vectors` too.")
        return Encoder(self.about.embeddings)


def save(file: IO[bytes], model: Model, about: About) -> None:
    index, classifier = model.index, model.classifier
    header = _Header(
        **msgspec.structs.asdict(about),
        recipe=index.vocabulary.recipe,
        task=model.task,
        words=index.vocabulary.words,
        threshold=classifier.threshold,
        allows_none=classifier.allows_none,
    )
    arrays: dict[str, Any] = {
        "header": np.frombuffer(msgspec.json.encode(header), np.uint8),
        "terms": index.vocabulary.codes,
        "columns": classifier.columns,
        "weights": classifier.weights,
        "intercepts": classifier.intercepts,
        "edge_weights": index.graph.weights,
        "edge_scales": index.graph.scales,
    }
    if views := index.views:
        arrays |= {"term_weights": views.term_weights, "grams": views.grams}
        arrays |= {"gram_weights": views.gram_weights, **_flat("topic", views.topics)}
        arrays |= _flat("vector", views.vectors) if views.vectors else {}
    if about.propagate:
        arrays |= _flat("propagation", model.propagation())
    np.savez(file, allow_pickle=False, **arrays)


def load(file: str | PathLike[str] | IO[bytes]) -> Predictor:
    with np.load(file, allow_pickle=False) as archive:
        arrays = dict(archive)
    fields = msgspec.json.decode(arrays["header"].tobytes())
    if fields["format"] > FORMAT:
        raise ValueError(f"The model is in format {fields['format']}. Upgrade nextlabel.")
    header = msgspec.convert(fields, _Header)

    def part(prefix: str) -> dict[str, Any]:
        own = (name for name in arrays if name.startswith(f"{prefix}_"))
        return {name.removeprefix(f"{prefix}_"): arrays[name][()] for name in own}

    views = None
    if not header.recipe.is_paper:
        lexical = arrays["term_weights"], arrays["grams"], arrays["gram_weights"]
        vectors = VectorView(**part("vector")) if part("vector") else None
        views = Views(*lexical, Topics(**part("topic")), vectors)
    # A model of no documents and no labels, which can therefore only predict new texts.
    none = np.zeros(0, int)
    vocabulary = Vocabulary(header.recipe, header.words, arrays["terms"])
    index = Index.of_columns(vocabulary, views, Graph(**part("edge")))
    classifier = Classifier(
        arrays["columns"],
        arrays["weights"],
        arrays["intercepts"],
        Gaussian(0, 0, 0, 0),
        none,
        0,
        header.allows_none,
        header.threshold,
    )
    labels = Labels(header.task, none, indicators([], header.task.n_classes))
    model = Model(index, header.recipe, labels, classifier, lambda: None)
    if header.propagate:
        model.memory.get_or_compute(
            "propagation", Propagation, lambda: Propagation(**part("propagation"))
        )
    return Predictor(msgspec.convert(fields, About), model)


def _flat(prefix: str, value: object) -> dict[str, Any]:
    return {f"{prefix}_{name}": array for name, array in vars(value).items()}
