"""A corpus as its goal sees it, with the model that decides as the goal asks."""

from dataclasses import replace
from functools import partial

import numpy as np

from nextlabel.learning import Model
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.goals import Project
from nextlabel.learning.quality.audit import sampling_plan
from nextlabel.learning.quality.audit.survey import FEWEST_HELD_OUT, Design
from nextlabel.learning.text.words import BLANK_DIGEST
from nextlabel.loop.classes import goal
from nextlabel.loop.classes.names import class_columns
from nextlabel.loop.models import snapshots
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus

_SMALLEST_POOL = 100  # documents, in a corpus that is labelled whole


def current(service: Service, corpus: Corpus, *, propagate: bool) -> tuple[Snapshot, Project]:
    """Their model has learnt from the audit, and has any threshold that the goal sets."""
    snapshot, chooser = snapshots.with_audit(service, corpus)
    fit = snapshot.fit
    project = Project(
        model=snapshot.model,
        refit=snapshots.refitter(service, snapshot),
        design=_design(service, snapshot, chooser, np.ones(len(snapshot.build.index), bool)),
        times=fit.times,
        class_names=list(fit.corpus.classes.values()),
        open_rows=fit.open_rows,
        n_unbuilt=fit.unbuilt,
        skipped_rows=fit.skipped_rows,
        propagate=propagate,
    )
    model = replace(snapshot.model, cut=goal.of(fit.corpus).cut(project))
    return replace(snapshot, model=model), replace(project, model=model)


def part(
    service: Service, snapshot: Snapshot, whole: Project, scope: Mask, n_unbuilt: int = 0
) -> Project:
    """The project's figures for only these rows. `scope` is (documents,)."""
    return whole.part(_design(service, snapshot, whole.design.chooser, scope), n_unbuilt)


def for_predictions(service: Service, corpus: Corpus, *, propagate: bool) -> Snapshot:
    """Suggestions do not use this: an annotator is best shown the likeliest label."""
    snapshot, _ = current(service, corpus, propagate=propagate)
    return snapshot


def _design(service: Service, snapshot: Snapshot, chooser: Model, scope: Mask) -> Design:
    fit, corpus = snapshot.fit, snapshot.fit.corpus
    columns = class_columns(corpus)

    def reaches(audit: Ints) -> Floats:
        stored = service.leases.audit_reaches(corpus)
        recorded = {serial: reach.at(corpus.version) for serial, reach in stored.items()}
        keys = snapshot.random_keys("audit")
        return sampling_plan.reaches(recorded, snapshot.build.serials[audit], keys[audit])

    audit, ahead = _audit(snapshot, scope)
    share = corpus.teamwork.audit_share
    if len(fit.held_out.rows) < FEWEST_HELD_OUT and not (fit.open_rows.any() or fit.unbuilt):
        # With every document labelled, any pool is a random sample, and can replace a small audit.
        audit = ahead = audit[:0]
        share = share and min(1, max(share, _SMALLEST_POOL / max(1, len(scope))))
    return Design(
        scope=scope,
        audit=audit,
        ahead=ahead,
        reaches=reaches,
        keys=partial(snapshot.random_keys, "audit"),
        share=share,
        test=fit.held_out[np.flatnonzero(fit.is_test & scope[fit.held_out.rows])],
        favoured=[columns[each] for each in corpus.current(corpus.favoured) if each in columns],
        chooser=chooser,
    )


def _audit(snapshot: Snapshot, scope: Mask) -> tuple[Ints, Ints]:
    """The audit's rows that are a fair sample of the scope, and its others there."""
    fit, index = snapshot.fit, snapshot.build.index
    rows = fit.held_out.rows
    # The audit draws texts, and may have taken a copy that is outside the scope.
    is_own = ~fit.is_test
    if not scope.all():
        is_own &= index.copies(np.flatnonzero(scope))[rows]
    if not (is_own & ~fit.is_audit).any():
        return rows[is_own], rows[:0]
    keys = snapshot.random_keys("audit")
    is_fair = fit.is_audit | (keys[rows] <= _fair_limit(snapshot, scope, keys))
    return rows[is_own & is_fair], rows[is_own & ~is_fair]


def _fair_limit(snapshot: Snapshot, scope: Mask, keys: Floats) -> float:
    """The highest key at which a draw under a filter counts for this scope."""
    fit, index = snapshot.fit, snapshot.build.index
    share = fit.corpus.teamwork.audit_share
    is_settled = index.copies(np.append(np.flatnonzero(~fit.open_rows), fit.skipped_rows))
    in_pool = scope & (keys < share) & (index.digests != BLANK_DIGEST)
    covered = sampling_plan.in_turn(keys[in_pool], ~is_settled[in_pool])
    # Draws with no filter have passed over those that a filter took, and are lopsided without them.
    passed = keys[fit.held_out.rows[fit.is_audit]].max(initial=0)
    is_own_draw = passed < share  # an audit that came with an upload has other keys
    return max(covered, float(passed)) if is_own_draw else covered
