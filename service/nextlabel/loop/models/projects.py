"""A snapshot as its goal sees it, and the model that decides as the goal asks."""

from dataclasses import replace

import numpy as np

from nextlabel.learning.goals import Project
from nextlabel.learning.quality.survey import Design
from nextlabel.loop.classes import goal
from nextlabel.loop.classes.names import class_columns
from nextlabel.loop.models import snapshots
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus


def deciding(service: Service, corpus: Corpus, *, propagate: bool) -> Snapshot:
    """The snapshot that predictions come from, with any threshold that the goal sets.

    Suggestions do without one: for an annotator, the likeliest label is the best to fill in.
    """
    snapshot = snapshots.with_audit(service, corpus)
    cut = goal.of(snapshot.fit.corpus).cut(of(service, snapshot, propagate=propagate))
    return replace(snapshot, model=replace(snapshot.model, cut=cut))


def of(service: Service, snapshot: Snapshot, *, propagate: bool) -> Project:
    """The `snapshot` has learnt from the audit."""
    fit, corpus = snapshot.fit, snapshot.fit.corpus
    columns = class_columns(corpus)
    design = Design(
        audit=fit.held_out.rows[~fit.is_test],
        keys=lambda: snapshot.random_keys("audit"),
        share=corpus.teamwork.audit_share,
        test=fit.held_out[np.flatnonzero(fit.is_test)],
        favoured=[
            columns[number] for number in corpus.current(corpus.favoured) if number in columns
        ],
    )
    return Project(
        model=snapshot.model,
        refit=snapshots.refitter(service, snapshot),
        design=design,
        times=fit.times,
        class_names=list(corpus.classes.values()),
        open_rows=fit.open_rows,
        n_unbuilt=fit.unbuilt,
        skipped_rows=np.concatenate([np.zeros(0, int), *fit.skips.values()]),
        propagate=propagate,
    )
