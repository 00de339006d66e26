"""A loaded model. It follows scikit-learn's protocol for a fitted classifier, and does not need it.

`classes` and `probabilities` are in the corpus's order. `classes_` and `predict_proba` are sorted
by name, which scikit-learn's metrics assume.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nextlabel.learning.arrays import Floats, Mask
from nextlabel.learning.index.index import Index
from nextlabel.learning.models import predictor
from nextlabel.learning.text.tokens import OWN_VECTORS
from nextlabel.offline import encoding, inputs
from nextlabel.offline.header import About

Texts = Iterable[str] | ArrayLike  # a list, an array, a Series, or a frame of one column


@dataclass(eq=False, repr=False)
class Predictor:
    about: About
    _columns: Index  # with no documents
    _predictor: predictor.Predictor
    as_arrays: bool = False  # see `predict`

    _estimator_type = "classifier"  # for scikit-learn before 1.6, which has no tags

    def __repr__(self) -> str:
        return f"Predictor(corpus={self.about.corpus!r}, version={self.about.version})"

    @property
    def classes(self) -> list[str]:
        return self.about.classes

    @property
    def classes_(self) -> NDArray[np.object_]:
        return np.array(sorted(self.classes), object)

    def probabilities(self, texts: Texts = (), vectors: ArrayLike | None = None) -> Floats:
        """(texts, classes). `vectors` are for a corpus whose documents came with theirs.

        They need no texts, and an array of them may stand in the place of the texts.
        """
        needs_only_vectors = self._columns.vector_names == [OWN_VECTORS]
        if vectors is None and needs_only_vectors and inputs.is_table_of_numbers(texts):
            texts, vectors = (), np.asarray(texts)
        strings = inputs.strings(texts, "text")
        own = None if vectors is None else inputs.vectors(vectors, len(strings))
        if own is not None and not strings:
            strings = [""] * len(own)
        features = self._columns.features_of(strings, self._vectors(strings, own))
        return self._predictor.predict_new(features, propagate=self.about.propagate)

    def predict_proba(self, texts: Texts = (), vectors: ArrayLike | None = None) -> Floats:
        """(texts, classes_)."""
        probabilities = self.probabilities(texts, vectors)
        return self._predictor.task.kind.in_double_precision(probabilities)[:, self._sorted_columns]

    def predict(self, texts: Texts = (), vectors: ArrayLike | None = None) -> Any:
        """A list with the class of each text or, if the corpus is multi-label, the list of them.

        With `as_arrays` it is an array of the classes or, if multi-label, (texts, classes_) of 0
        and 1. That is the only form of several labels that scikit-learn takes.
        """
        chosen = self._predictor.decide(self.probabilities(texts, vectors))
        if self._is_multi_label:
            if self.as_arrays:
                return chosen[:, self._sorted_columns].astype(int)
            return self._names(chosen)
        labels = [names[0] for names in self._names(chosen)]
        return np.array(labels, object) if self.as_arrays else labels

    def score(
        self,
        texts: Texts,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        vectors: ArrayLike | None = None,
    ) -> float:
        """The share of texts that get exactly the labels `y`, in either form of `predict`."""
        if self._is_multi_label:
            truth = inputs.class_sets(y, sorted(self.classes))
        else:
            truth = [{label} for label in inputs.strings(y, "label")]
        predicted = self._names(self._predictor.decide(self.probabilities(texts, vectors)))
        if not truth or len(truth) != len(predicted):
            raise ValueError(f"There are {len(predicted)} texts and {len(truth)} labels to score.")
        is_right = [set(names) == true for names, true in zip(predicted, truth, strict=True)]
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        return float(np.average(is_right, weights=weights))

    def fit(self, texts: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Does nothing, like the `fit` of a `FrozenEstimator`. Only the service trains a model."""
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"as_arrays": self.as_arrays}

    def set_params(self, **params: Any) -> Self:
        if unknown := sorted(params.keys() - self.get_params().keys()):
            raise ValueError(
                f"Invalid parameter {unknown[0]!r}. The model is already trained, "
                "and its only parameter is 'as_arrays'."
            )
        self.as_arrays = params.get("as_arrays", self.as_arrays)
        return self

    def __sklearn_clone__(self) -> Self:
        """A clone stays fitted, since `fit` could not train it again."""
        return replace(self)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    # Only scikit-learn calls the next two, so they can import it.

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=False),
            classifier_tags=ClassifierTags(multi_label=self._is_multi_label),
            input_tags=InputTags(one_d_array=True, string=True),
        )

    @property
    def _is_multi_label(self) -> bool:
        return self._predictor.task.multi_label

    @property
    def _sorted_columns(self) -> list[int]:
        """Where each of `classes_` is in `classes`."""
        return sorted(range(len(self.classes)), key=lambda column: self.classes[column])

    def _names(self, chosen: Mask) -> list[list[str]]:
        return [[self.classes[column] for column in np.flatnonzero(row)] for row in chosen]

    def _vectors(self, texts: list[str], own: Floats | None) -> dict[str, Floats]:
        sources = self._columns.vector_names
        if not texts:
            return {}
        if own is not None and len(sources) == 1:  # they may also stand in for an encoder's
            return {sources[0]: own}
        vectors = {} if own is None else {OWN_VECTORS: own}
        for source in sources:
            if source not in vectors:
                vectors[source] = encoding.encode(self.about, source, texts)
        return vectors
