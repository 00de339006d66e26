"""Label propagation over the document-word graph (algorithm 1), solved for its fixed point.

With I the documents' scores, F the words', and I⁰ and F⁰ their priors, the paper iterates

    F = α·W̃ᵀ·I + (1 − α)·F⁰        I = α·W̃·F + (1 − α)·I⁰

Putting the second into the first leaves a system in the words alone,

    (1 − α²·W̃ᵀW̃) · F = (1 − α) · (F⁰ + α·W̃ᵀ·I⁰)

which is positive definite because ‖W̃‖ ≤ 1, so conjugate gradients solve it in a dozen passes
over the graph. Any text, in the corpus or new, is then one row against F.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from nextlabel.learning.arrays import Floats, Sparse, blocks

TOLERANCE = 1e-6


def word_scores(edges: Sparse, inflow: Floats, priors: Floats, alpha: float) -> Floats:
    """F, words × classes, given W̃, `inflow` = W̃ᵀ·I⁰ and `priors` = F⁰."""
    scores = (1 - alpha) * (priors + alpha * inflow)
    for classes in blocks(scores.shape[1], width=edges.shape[0]):
        scores[:, classes] = _solve(edges, scores[:, classes], alpha)
    return scores.clip(min=0).astype(np.float32)


def posteriors(edges: Sparse, words: Floats, priors: Floats, alpha: float) -> Floats:
    """I, normalised, for the texts with these rows of W̃. One with no edge keeps its prior."""
    return normalised(alpha * (edges @ words) + (1 - alpha) * priors)


def normalised(scores: Floats) -> Floats:
    shares: Floats = scores / scores.sum(axis=1, keepdims=True)
    return shares


def _solve(edges: Sparse, right: Floats, alpha: float) -> Floats:
    # The classes are laid end to end as one system, so that a pass over the graph serves all.
    def apply(flat: Floats) -> Floats:
        product: Floats = edges.T @ (edges @ flat.reshape(right.shape))
        return flat - alpha**2 * product.ravel()

    system = LinearOperator((right.size, right.size), matvec=apply, dtype=right.dtype)
    solution: Floats = cg(system, right.ravel(), rtol=TOLERANCE)[0]
    return solution.reshape(right.shape)
