"""A corpus as its goal sees it, with the model that decides as the goal asks."""

from dataclasses import replace
from functools import partial

import numpy as np

from nextlabel.learning import Model
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.goals import Project
from nextlabel.learning.quality.audit import sampling_plan
from nextlabel.learning.quality.audit.survey import Design
from nextlabel.loop.classes import goal
from nextlabel.loop.classes.names import class_columns
from nextlabel.loop.models import snapshots
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus


def current(service: Service, corpus: Corpus, *, propagate: bool) -> tuple[Snapshot, Project]:
    """Their model has learnt from the audit, and has any threshold that the goal sets."""
    snapshot, chooser = snapshots.with_audit(service, corpus)
    fit = snapshot.fit
    project = Project(
        model=snapshot.model,
        refit=snapshots.refitter(service, snapshot),
        design=_design(service, snapshot, chooser),
        times=fit.times,
        class_names=list(fit.corpus.classes.values()),
        open_rows=fit.open_rows,
        n_unbuilt=fit.unbuilt,
        skipped_rows=np.concatenate([np.zeros(0, int), *fit.skips.values()]),
        propagate=propagate,
    )
    model = replace(snapshot.model, cut=goal.of(fit.corpus).cut(project))
    return replace(snapshot, model=model), replace(project, model=model)


def for_predictions(service: Service, corpus: Corpus, *, propagate: bool) -> Snapshot:
    """Suggestions do not use this: an annotator is best shown the likeliest label."""
    snapshot, _ = current(service, corpus, propagate=propagate)
    return snapshot


def _design(service: Service, snapshot: Snapshot, chooser: Model) -> Design:
    fit, corpus = snapshot.fit, snapshot.fit.corpus
    columns = class_columns(corpus)

    def reaches(audit: Ints) -> Floats:
        stored = service.leases.audit_reaches(corpus)
        recorded = {serial: reach.at(corpus.version) for serial, reach in stored.items()}
        keys = snapshot.random_keys("audit")
        return sampling_plan.reaches(recorded, snapshot.build.serials[audit], keys[audit])

    return Design(
        audit=fit.held_out.rows[~fit.is_test],
        reaches=reaches,
        keys=partial(snapshot.random_keys, "audit"),
        share=corpus.teamwork.audit_share,
        test=fit.held_out[np.flatnonzero(fit.is_test)],
        favoured=[columns[each] for each in corpus.current(corpus.favoured) if each in columns],
        chooser=chooser,
    )
