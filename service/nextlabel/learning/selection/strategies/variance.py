"""`auto`: the batch that would teach the most about the documents that are most in doubt.

Read as a Gaussian process, ridge regression says how far a label for one document would settle
the scores of the others, whatever that label turns out to be. So a batch can be built greedily,
each pick discounting what the earlier ones will teach, with no refit.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import linalg

from nextlabel.learning.arrays import Floats, Ints, top
from nextlabel.learning.models.model import Model
from nextlabel.learning.selection.strategies import sampling, uncertainty
from nextlabel.learning.selection.strategies.base import GROUP_PICKS, Picks, Request, in_groups

SHORTLIST = 1000  # for each group of picks
MOST_LABELS = 500  # that the covariance is conditioned on
NOISE = 0.3
TYPICAL_FIRST = 25  # with teachers: the labels up to which half of a batch is typical documents
_USUAL_BATCH = 25


def auto(request: Request) -> Picks:
    model, rows, n = request.model, request.rows, request.n
    n_known = model.classifier.n_labels + len(request.pending)
    n_exploring = exploring_due(model.classifier.counts, n_known, n)
    if model.index.teachers.each:
        # Doubtful documents alone cannot show whether a teacher is right when it is sure.
        n_exploring = max(n_exploring, min(n // 2, TYPICAL_FIRST - n_known))
    exploring = rows[:0]
    if n_exploring:
        exploring, _ = sampling.representative(replace(request, n=n_exploring))
    if n_exploring == n:
        return exploring, np.zeros(n)

    doubt = uncertainty.doubts(request)
    doubt[exploring] = -1
    shortlist = top(doubt / request.costs, min(len(rows) - n_exploring, max(SHORTLIST, 4 * n)))
    known = np.concatenate([request.some_labelled(MOST_LABELS), rows[exploring[:GROUP_PICKS]]])
    covariance_of = conditioned(model, known)

    def choose(group: Ints, wanted: int) -> Picks:
        return greedy(covariance_of(rows[group]), doubt[group], request.costs[group], wanted)

    picks, gains = in_groups(shortlist, n - n_exploring, SHORTLIST, choose)
    return np.concatenate([picks, exploring]), np.concatenate([gains, np.zeros(n_exploring)])


def exploring_due(counts: Ints, n_known: int, n: int) -> int:
    """How many of the next `n` picks look for classes that have no label, from (classes,) counts.

    The share of labels that are alone in their class estimates the share of documents whose class
    has not been seen (Good 1953). Small batches take turns to make up that share.
    """
    span = max(n, _USUAL_BATCH)
    in_span = int(span * np.count_nonzero(counts == 1) / max(1, counts.sum()))
    return (n_known + n) * in_span // span - n_known * in_span // span


def conditioned(model: Model, known: Ints) -> Callable[[Ints], Floats]:
    """Gives (rows, rows): the covariance of some rows' scores, once `known` rows have labels."""
    labelled = model.weighted_index.profiles(known)
    kernel = labelled.cosines(labelled) + NOISE * np.eye(len(known), dtype=np.float32)
    cholesky = linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)

    def covariance_of(rows: Ints) -> Floats:
        candidates = model.weighted_index.profiles(rows)
        cross = candidates.cosines(labelled).T
        explained = linalg.solve_triangular(cholesky, cross, lower=True, check_finite=False)
        covariance: Floats = candidates.cosines(candidates) - explained.T @ explained
        return covariance

    return covariance_of


def greedy(covariance: Floats, weights: Floats, costs: Floats, n: int) -> Picks:
    """Each pick i most lowers the weighted variance, by Σ_j weight_j · Σ_ij² / (Σ_ii + noise).

    The `covariance` Σ is (candidates, candidates), and `weights` and `costs` are (candidates,).

    A pick takes v·vᵀ from Σ. The v are kept instead, and only the sums over j are updated. That
    needs one product, Σ·(weights·v), for which BLAS reads only half of the symmetric Σ.
    """
    covariance = np.ascontiguousarray(covariance)  # or BLAS would copy it for each pick
    symmetric_product = linalg.get_blas_funcs("symv", [covariance])
    sums = np.vecdot(covariance * weights, covariance)
    variances = covariance.diagonal() + NOISE
    updates = np.zeros((n, len(weights)), covariance.dtype)
    picks = np.empty(n, int)
    scores = np.empty(n)
    for step in range(n):
        gains = np.maximum(sums, 0) / variances / costs
        gains[picks[:step]] = -1
        pick = gains.argmax()
        picks[step] = pick
        scores[step] = gains[pick]

        earlier = updates[:step]
        v = (covariance[pick] - earlier[:, pick] @ earlier) / np.sqrt(variances[pick])
        updates[step] = v
        weighted = weights * v
        # With `@` and five candidates, OpenBLAS on AVX-512 can warn of a NaN that is not there.
        overlaps = np.vecdot(earlier, weighted)
        image = symmetric_product(1, covariance.T, weighted) - overlaps @ earlier
        sums += v * (v * (v @ weighted) - 2 * image)
        variances -= v**2
    return picks, scores
