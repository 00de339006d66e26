"""The paper's label propagation (algorithm 1), solved for its fixed point.

With I the documents' scores, F the words', and I⁰ and F⁰ their priors, the paper iterates

    F = α·W̃ᵀ·I + (1 − α)·F⁰        I = α·W̃·F + (1 − α)·I⁰

Putting the second into the first leaves a system in the words alone,

    (1 − α²·W̃ᵀW̃) · F = (1 − α) · (F⁰ + α·W̃ᵀ·I⁰)

which is positive definite because ‖W̃‖ ≤ 1, so conjugate gradients solve it in a dozen passes
over the graph. Any text, in the corpus or new, is then one row against F.
"""

import numpy as np

from nextlabel.learning.arrays import Floats, Sparse, blocks, solve


def word_scores(edges: Sparse, inflow: Floats, priors: Floats, alpha: float) -> Floats:
    """F, words × classes, given W̃, `inflow` = W̃ᵀ·I⁰ and `priors` = F⁰."""

    def apply(f: Floats) -> Floats:
        product: Floats = edges.T @ (edges @ f)
        return f - alpha**2 * product

    scores = (1 - alpha) * (priors + alpha * inflow)
    for classes in blocks(scores.shape[1], width=edges.shape[0]):
        scores[:, classes] = solve(apply, scores[:, classes], tolerance=1e-6)
    return scores.clip(min=0).astype(np.float32)


def normalised(scores: Floats) -> Floats:
    shares: Floats = scores / scores.sum(axis=1, keepdims=True)
    return shares
