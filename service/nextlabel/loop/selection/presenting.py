"""Turning picks into a reply."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from nextlabel.learning.arrays import Ints, blocks
from nextlabel.learning.selection.strategies import COLD_START
from nextlabel.learning.selection.strategies.conflict import ViewCommittee
from nextlabel.loop.classes import rules
from nextlabel.loop.classes.names import named_answers
from nextlabel.loop.models.predicting import Suggestion, suggestions
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.selection.candidates import Candidates, pending
from nextlabel.loop.selection.choosing import strategy_options
from nextlabel.loop.selection.request import BatchRequest, Pick
from nextlabel.store.records import Purpose


@dataclass(frozen=True)
class Item:
    id: str
    text: str
    meta: dict[str, Any]
    score: float
    purpose: Purpose
    seconds: float
    suggestion: Suggestion
    conflict: dict[str, Any] | None


@dataclass(frozen=True)
class Selection:
    items: list[Item]
    corpus: str
    version: int
    strategy: str
    cold_start: bool
    target: str | None
    reason: str | None
    expires: datetime | None = None


def present(
    request: BatchRequest, picks: Sequence[Pick], strategy: str, reason: str | None
) -> Selection | None:
    """None if one of the documents has just been deleted."""
    snapshot, corpus = request.snapshot, request.snapshot.fit.corpus
    rows = np.array([pick.row for pick in picks], int)
    serials = snapshot.build.serials[rows]
    documents = request.service.truth.documents(corpus, serials.tolist())
    if len(documents) < len(picks):
        return None

    # People tend to accept what is filled in, and an audit would then measure only that.
    is_audit = np.array([pick.purpose == "audit" for pick in picks], bool)
    is_audit |= request.states.of(rows).drawn() & bool(corpus.teamwork.audit_share)
    made = iter(_suggestions(request, rows[~is_audit]))
    suggested = [Suggestion.none(corpus) if hidden else next(made) for hidden in is_audit]
    conflicts = _conflicts(snapshot, rows) if strategy == "conflict" else [None] * len(rows)
    details = zip(request.seconds(rows).tolist(), suggested, conflicts, strict=True)
    items = [
        Item(document.id, document.text, document.meta or {}, pick.score, pick.purpose, *more)
        for document, pick, more in zip(documents.values(), picks, details, strict=True)
    ]

    column = strategy_options(request).target
    target = None if column is None else list(corpus.classes.values())[column]
    is_cold_start = strategy == COLD_START and request.query.strategy != COLD_START
    return Selection(items, corpus.name, corpus.version, strategy, is_cold_start, target, reason)


def why_short(request: BatchRequest, candidates: Candidates, n_picks: int) -> str | None:
    """Why the batch has fewer documents than were asked for, if it does."""
    n_candidates = int(np.count_nonzero(candidates.is_offered))
    if n_candidates and not n_picks:
        quickest = request.seconds(candidates.rows).min()
        return f"The quickest document left should take {quickest:,.1f} seconds."
    if n_picks >= request.query.n or n_picks < n_candidates:
        return None
    counts = "".join(f"; {why}: {count:,}" for why, count in candidates.withheld.items() if count)
    sentence = f"Documents left to offer: {n_candidates:,}{counts}."
    if candidates.withheld["reserved"] and not n_candidates:
        return f"All reserved, until a lease expires or is released. {sentence}"
    return sentence


def _suggestions(request: BatchRequest, rows: Ints) -> list[Suggestion]:
    snapshot = request.snapshot
    if not len(rows):
        return []
    if not request.shortcut:
        return suggestions(snapshot, snapshot.model.index.features(rows))
    return Suggestion.each(snapshot, request.shortcut.probabilities(rows, pending(request)))


def _conflicts(snapshot: Snapshot, rows: Ints) -> list[dict[str, Any]]:
    """What each view would say on its own, and which rules the classifier would break."""
    model, corpus = snapshot.model, snapshot.fit.corpus
    committee = ViewCommittee.of(model)
    conflicts = []
    for part in blocks(len(rows), 4 * model.task.n_classes):
        features = model.index.features(rows[part])
        answers = {
            view: named_answers(corpus, model.choose(probabilities))
            for view, probabilities in committee.opinions(features).items()
        }
        for position, is_broken in enumerate(committee.broken_rules(features)):
            views = [{"view": view, "answer": answers[view][position]} for view in answers]
            broken = [rules.shown(corpus, corpus.rules[r]) for r in np.flatnonzero(is_broken)]
            conflicts.append({"views": views, "rules": broken})
    return conflicts
