"""The paper's label propagation (algorithm 1), solved for its fixed point.

With I the documents' scores, F the words', and I⁰ and F⁰ their priors, the paper iterates

    F = α·W̃ᵀ·I + (1 − α)·F⁰        I = α·W̃·F + (1 − α)·I⁰

Putting the second into the first leaves a system in the words alone,

    (1 − α²·W̃ᵀW̃) · F = (1 − α) · (F⁰ + α·W̃ᵀ·I⁰)

which is positive definite because ‖W̃‖ ≤ 1, so conjugate gradients solve it in a dozen passes
over the graph. Any text, in the corpus or new, is then one row against F.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from nextlabel.learning.arrays import Floats, blocks, row_shares, softmax
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.graph import Graph
from nextlabel.learning.index.index import Index
from nextlabel.learning.index.matrix import Shard
from nextlabel.learning.models import lexicon
from nextlabel.learning.models.classifier import Classifier
from nextlabel.learning.models.propagation import Propagation, Refit
from nextlabel.learning.models.solver import conjugate_gradients
from nextlabel.learning.task import Labels, Task


@dataclass(frozen=True)
class LabelPropagation(Propagation):
    """Its `scores` are F, (unigrams, classes)."""

    READS_KNOWN = True

    @classmethod
    def fit(
        cls,
        index: Index,
        classifier: Classifier,
        labels: Labels,
        word_priors: Floats | None,
        alpha: float,
        refit: Refit,
    ) -> Self:
        if word_priors is None:
            word_priors = lexicon.word_priors(index.vocabulary, labels.task.n_classes, {})
        shards = index.matrix.shards
        scales = index.graph.scales[:, None]

        def left_side(scores: Floats) -> Floats:
            scaled = scales * scores
            product: Floats = shards.total(lambda shard: shard.links.T @ (shard.links @ scaled))
            return scores - alpha**2 * scales * product

        # W̃ᵀ·I⁰, where I⁰ is each document's probabilities, corrected to its label if it has one.
        inflow = scales * shards.total(partial(_inflow, classifier))
        corrections = labels.targets - softmax(classifier.logits(index.features(labels.rows)))
        inflow += index.edges(labels.rows).T @ corrections

        scores = (1 - alpha) * (word_priors + alpha * inflow)
        for classes in blocks(scores.shape[1], width=max(index.matrix.sizes)):
            scores[:, classes] = conjugate_gradients(
                "propagation", left_side, scores[:, classes], tolerance=1e-6
            )
        offsets = np.zeros(scores.shape[1], np.float32)
        return cls(scores.clip(min=0).astype(np.float32), alpha, 1 - alpha, offsets, alpha)

    def probabilities(
        self,
        task: Task,
        graph: Graph,
        features: Features,
        classifier: Classifier,
        known: Labels | None,
    ) -> Floats:
        priors = softmax(classifier.logits(features))  # I⁰ (section II-D)
        if known is not None:
            priors[known.rows] = known.targets.toarray()
        return row_shares(self.blend(graph.edges_of(features.terms), priors))


def _inflow(classifier: Classifier, shard: Shard) -> Floats:
    """(unigrams, classes): the shard's linksᵀ · probabilities."""
    inflow = np.zeros((shard.links.shape[1], len(classifier.intercepts)), np.float32)
    for part in blocks(len(shard), inflow.shape[1]):
        inflow += shard.links[part].T @ softmax(classifier.logits(shard.features[part]))
    return inflow
