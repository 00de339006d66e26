"""What has been learnt from one set of labels. It never changes: new labels make a new model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy import sparse

from nextlabel.learning import lexicon, propagation
from nextlabel.learning.arrays import Floats, Ints, Sparse, blocks, one_hot
from nextlabel.learning.classifier import Classifier
from nextlabel.learning.index import Index
from nextlabel.learning.recipe import Recipe


@dataclass(frozen=True)
class Labels:
    rows: Ints
    classes: Ints  # of each row, counted from 0
    n_classes: int


@dataclass(frozen=True)
class Model:
    index: Index
    recipe: Recipe
    labels: Labels
    classifier: Classifier
    word_scores: Callable[[], Floats]  # the result of `propagate`, which many uses never need

    @classmethod
    def fit(
        cls,
        index: Index,
        recipe: Recipe,
        labels: Labels,
        priors: Floats | None = None,
        unindexed: Sequence[tuple[str, int]] = (),
    ) -> Self:
        """Fit the classifier to `labels` and to any `unindexed` texts, each with its class.

        `priors` are the words', from `lexicon.word_priors`; uniform if not given.
        """
        features, classes = index.features[labels.rows], labels.classes
        if unindexed:
            texts, theirs = zip(*unindexed, strict=True)
            features = sparse.vstack([features, index.vocabulary.features(texts)], format="csr")
            classes = np.concatenate([classes, theirs])
        classifier = Classifier.fit(features, classes, labels.n_classes, recipe.c)
        model: Self = cls(index, recipe, labels, classifier, cache(lambda: model.propagate(priors)))
        return model

    @property
    def is_informed(self) -> bool:
        """Whether labels of two classes have been seen. Until then there is nothing to doubt."""
        return int(np.count_nonzero(self.classifier.counts)) > 1

    def predict(self, rows: Ints, *, propagate: bool = False) -> Floats:
        """Rows × classes: the classifier's probabilities, or the propagated ones."""
        if propagate:
            return self._spread(self.index.graph.edges[rows], self._document_priors(rows))
        return self.classifier.probabilities(self.index.features[rows])

    def predict_texts(self, texts: Sequence[str], *, propagate: bool = False) -> Floats:
        """The same for texts that are not in the index."""
        features = self.index.vocabulary.features(texts)
        probabilities = self.classifier.probabilities(features)
        if propagate:
            return self._spread(self.index.graph.attach(features), probabilities)
        return probabilities

    def score(self, rows: Ints, measure: Callable[[Ints], Floats]) -> Floats:
        """Apply a `measure` that calls `predict` to any number of rows, in bounded memory."""
        parts = blocks(len(rows), self.labels.n_classes)
        return np.concatenate([measure(rows[part]) for part in parts])

    def propagate(self, priors: Floats | None) -> Floats:
        """Run label propagation from these word priors, and return the words' scores."""
        if priors is None:
            priors = lexicon.word_priors(self.index.vocabulary, self.labels.n_classes, {})
        edges, rows = self.index.graph.edges, np.arange(len(self.index))
        inflow = np.zeros_like(priors)
        for part in blocks(len(rows), self.labels.n_classes):
            inflow += edges[part].T @ self._document_priors(rows[part])
        return propagation.word_scores(edges, inflow, priors, self.recipe.alpha)

    def _document_priors(self, rows: Ints) -> Floats:
        """I⁰ (section II-D): a document's label, or else the classifier's probabilities."""
        priors = self.predict(rows)
        known = np.full(len(self.index), -1, np.int16)
        known[self.labels.rows] = self.labels.classes
        labelled = known[rows] >= 0
        priors[labelled] = one_hot(known[rows[labelled]], self.labels.n_classes)
        return priors

    def _spread(self, edges: Sparse, priors: Floats) -> Floats:
        return propagation.posteriors(edges, self.word_scores(), priors, self.recipe.alpha)
