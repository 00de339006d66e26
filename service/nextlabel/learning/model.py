"""What has been learnt from one set of labels. It never changes: new labels make a new model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from nextlabel.learning import arrays, lexicon, maxent, propagation, ridge, self_training
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.classifier import Classifier, Propagation
from nextlabel.learning.features import Features
from nextlabel.learning.index import Index
from nextlabel.learning.recipe import Recipe

_MOST_CELLS = 40_000_000  # of documents × classes that self-training holds; beyond, it samples


@dataclass(frozen=True)
class Labels:
    rows: Ints
    classes: Ints  # of each row, counted from 0
    n_classes: int


@dataclass(frozen=True)
class Examples:
    """Texts to learn from that are not rows of the index."""

    features: Features
    classes: Ints
    are_labels: bool = True  # or else hints, such as the descriptions of classes


@dataclass(frozen=True)
class Model:
    index: Index
    recipe: Recipe
    labels: Labels
    classifier: Classifier
    propagation: Callable[[], Propagation]  # the result of `propagate`, which many uses never need

    @classmethod
    def fit(
        cls,
        index: Index,
        recipe: Recipe,
        labels: Labels,
        priors: Floats | None = None,
        extra: Sequence[Examples] = (),
    ) -> Self:
        """`priors` are the paper's for the words, from `lexicon.word_priors`."""
        parts = [Examples(index.features[labels.rows], labels.classes), *extra]
        features = Features.stack([part.features for part in parts]) if extra else parts[0].features
        classes = np.concatenate([part.classes for part in parts])
        columns = np.flatnonzero(features.frequencies())
        fit = maxent.fit if recipe.is_paper else ridge.fit
        weights, intercepts = fit(features.narrowed(columns), classes, labels.n_classes, recipe.c)
        labelled = np.concatenate([part.classes for part in parts if part.are_labels])
        counts = np.bincount(labelled, minlength=labels.n_classes)
        classifier = Classifier(columns, weights, intercepts, counts)
        model: Self = cls(index, recipe, labels, classifier, cache(lambda: model.propagate(priors)))
        return model

    @property
    def is_informed(self) -> bool:
        """Whether labels of two classes have been seen. Until then there is nothing to doubt."""
        return int(np.count_nonzero(self.classifier.counts)) > 1

    def logits(self, rows: Ints) -> Floats:
        return self.classifier.logits(self.index.features[rows])

    def predict(self, rows: Ints, *, propagate: bool = False) -> Floats:
        """Rows × classes: the classifier's probabilities, or the propagated ones."""
        if propagate and self.recipe.is_paper:
            scores = self.propagation().apply(self.index.graph.edges[rows], self._priors(rows))
            return propagation.normalised(scores)
        return self.predict_new(self.index.features[rows], propagate=propagate)

    def predict_new(self, features: Features, *, propagate: bool = False) -> Floats:
        """The same for any texts, from `Index.features_of`."""
        logits = self.classifier.logits(features)
        if not propagate:
            return arrays.softmax(logits)
        if self.recipe.is_paper:
            edges = self.index.graph.attach(features.terms)
            return propagation.normalised(self.propagation().apply(edges, arrays.softmax(logits)))
        return arrays.softmax(self.propagation().apply(features.terms, logits))

    def score(self, rows: Ints, measure: Callable[[Ints], Floats]) -> Floats:
        """Apply a `measure` that calls `predict` to any number of rows, in bounded memory."""
        parts = arrays.blocks(len(rows), max(self.labels.n_classes, 40))
        return np.concatenate([measure(rows[part]) for part in parts])

    def propagate(self, priors: Floats | None = None) -> Propagation:
        n_classes, alpha = self.labels.n_classes, self.recipe.alpha
        if not self.recipe.is_paper:
            sample = arrays.spaced(len(self.index), _MOST_CELLS // max(1, n_classes))
            rows = np.union1d(sample, self.labels.rows)
            terms, logits = self.index.features.terms[rows], self.score(rows, self.logits)
            if self.index.views and self.index.views.vectors:
                alpha *= 0.6  # the classifier then knows more that the graph does not
            labelled = np.searchsorted(rows, self.labels.rows)
            return self_training.propagate(terms, logits, labelled, self.labels.classes, alpha)

        if priors is None:
            priors = lexicon.word_priors(self.index.vocabulary, n_classes, {})
        edges, rows = self.index.graph.edges, np.arange(len(self.index))
        inflow = np.zeros_like(priors)
        for part in arrays.blocks(len(rows), n_classes):
            inflow += edges[part].T @ self._priors(rows[part])
        scores = propagation.word_scores(edges, inflow, priors, alpha)
        return Propagation(scores, alpha, 1 - alpha, np.zeros(n_classes, np.float32))

    def _priors(self, rows: Ints) -> Floats:
        """The paper's I⁰ (section II-D): a document's label, or else its probabilities."""
        priors = self.predict(rows)
        known = np.full(len(self.index), -1, np.int16)
        known[self.labels.rows] = self.labels.classes
        labelled = known[rows] >= 0
        priors[labelled] = arrays.one_hot(known[rows[labelled]], self.labels.n_classes)
        return priors
