"""Second opinions and the audit, which take their places in a leased batch before the strategy."""

from dataclasses import replace

import numpy as np

from nextlabel.loop.models import ledger
from nextlabel.loop.selection import auditing
from nextlabel.loop.selection.candidates import Candidates
from nextlabel.loop.selection.request import BatchRequest, Pick
from nextlabel.store.records import State, Vote


def claim(request: BatchRequest, candidates: Candidates) -> tuple[list[Pick], Candidates]:
    """The claims on this batch, and the candidates that they leave to the strategy."""
    n, budget = request.query.n, request.query.seconds
    if budget is not None and candidates.is_offered.any():
        n = min(n, int(budget / np.median(request.seconds(candidates.rows))))
    overlap = _second_opinions(request)[:n]
    audit_pool, audit = auditing.draw(request, candidates.is_offered, n - len(overlap))
    claims = [Pick(row, 0, "overlap") for row in overlap] + [Pick(row, 0, "audit") for row in audit]
    if budget is not None:
        elapsed = request.seconds([pick.row for pick in claims]).cumsum()
        claims = claims[: np.count_nonzero(elapsed <= budget)]

    rest = candidates.is_offered.copy()
    rest[[pick.row for pick in claims]] = False
    return claims, replace(candidates, is_offered=rest, is_spared=candidates.is_spared | audit_pool)


def _second_opinions(request: BatchRequest) -> list[int]:
    """The rows of the overlap that others have labelled, and that need this annotator too."""
    corpus, build = request.snapshot.fit.corpus, request.snapshot.build
    annotator = request.query.annotator
    if not (corpus.teamwork.overlap_share and annotator):
        return []

    def needs_annotator(votes: list[Vote]) -> bool:
        is_short = 0 < ledger.n_opinions(votes) < corpus.teamwork.overlap_annotators
        return is_short and all(vote.annotator != annotator for vote in votes)

    # Others may have voted since the fit, so the votes of these few are read again.
    unchecked = request.snapshot.fit.unchecked
    is_labelled = request.states.of(unchecked).mask(State.SELECTABLE | State.LABELLED)
    is_shared = request.snapshot.random_keys("overlap")[unchecked] < corpus.teamwork.overlap_share
    serials = build.serials[unchecked[is_labelled & is_shared & request.passes[unchecked]]].tolist()
    free = [serial for serial in serials if serial not in request.holdings.leases]
    _, votes = request.service.truth.votes(corpus, free)
    wanted = [serial for serial in votes if needs_annotator(votes[serial])]
    rows: list[int] = build.rows(np.array(wanted, int)).tolist()
    return rows
