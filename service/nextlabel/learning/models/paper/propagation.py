"""The paper's label propagation (algorithm 1), solved for its fixed point.

With I the documents' scores, F the words', and I⁰ and F⁰ their priors, the paper iterates

    F = α·W̃ᵀ·I + (1 − α)·F⁰        I = α·W̃·F + (1 − α)·I⁰

Putting the second into the first leaves a system in the words alone,

    (1 − α²·W̃ᵀW̃) · F = (1 − α) · (F⁰ + α·W̃ᵀ·I⁰)

which is positive definite because ‖W̃‖ ≤ 1, so conjugate gradients solve it in a dozen passes
over the graph. Any text, in the corpus or new, is then one row against F.
"""

from functools import partial

import numpy as np

from nextlabel.learning.arrays import Floats, blocks, conjugate_gradients, softmax
from nextlabel.learning.index.index import Index
from nextlabel.learning.index.matrix import Shard
from nextlabel.learning.models.classifier import Classifier, Propagation
from nextlabel.learning.task import Labels


def propagate(
    index: Index, classifier: Classifier, labels: Labels, priors: Floats, alpha: float
) -> Propagation:
    """Its scores are F, words × classes, given `priors` = F⁰."""
    shards, scales = index.matrix.shards, index.graph.scales[:, None]

    def apply(f: Floats) -> Floats:
        scaled = scales * f
        product: Floats = shards.total(lambda shard: shard.links.T @ (shard.links @ scaled))
        return f - alpha**2 * scales * product

    # I⁰ is each document's probabilities, corrected to its label where it has one.
    corrections = labels.targets - softmax(classifier.logits(index.features(labels.rows)))
    inflow = scales * shards.total(partial(_inflow, classifier))
    inflow += index.edges(labels.rows).T @ corrections
    scores = (1 - alpha) * (priors + alpha * inflow)
    for classes in blocks(scores.shape[1], width=max(index.matrix.sizes)):
        scores[:, classes] = conjugate_gradients(apply, scores[:, classes], tolerance=1e-6)
    offsets = np.zeros(scores.shape[1], np.float32)
    return Propagation(scores.clip(min=0).astype(np.float32), alpha, 1 - alpha, offsets)


def _inflow(classifier: Classifier, shard: Shard) -> Floats:
    inflow = np.zeros((shard.links.shape[1], len(classifier.intercepts)), np.float32)
    for part in blocks(len(shard), inflow.shape[1]):
        inflow += shard.links[part].T @ softmax(classifier.logits(shard.features[part]))
    return inflow
