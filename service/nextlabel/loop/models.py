"""The model of a corpus as of now: fitted once a version, by whichever process asks first."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from nextlabel.learning import Examples, Labels, Model
from nextlabel.learning.arrays import Ints, Mask
from nextlabel.learning.classifier import Classifier, Propagation
from nextlabel.loop import builds, consensus, priors, vectors
from nextlabel.loop.builds import Build
from nextlabel.loop.classes import columns
from nextlabel.loop.service import Service
from nextlabel.store.derived import Slot
from nextlabel.store.records import Corpus, State


@dataclass(frozen=True)
class Fit:
    """All that an answer needs from one version of the labels, in the rows of one build."""

    corpus: Corpus
    labels: Labels
    classifier: Classifier
    open_rows: Mask  # selectable and unlabelled
    skips: dict[str, Ints]  # the rows that each annotator has skipped
    unbuilt: int  # selectable, unlabelled documents that came after the build


@dataclass(frozen=True)
class Snapshot:
    build: Build
    fit: Fit
    model: Model


DERIVED = Build, Fit, Propagation, vectors.Embedded


def current(service: Service, corpus: Corpus) -> Snapshot:
    """It reflects every write up to `corpus.version`, and perhaps later ones."""
    derived, build = service.derived, builds.current(service, corpus)
    slot = Slot(corpus, Fit)
    fit = derived.get(slot, build.digest, corpus.version, lambda: _fit(service, corpus, build))

    def propagate() -> tuple[int, Propagation]:
        return 0, model.propagate(priors.word_priors(service, fit.corpus, build.index))

    @cache
    def propagation() -> Propagation:
        basis = f"{build.digest}.{fit.corpus.version}"
        return derived.get(Slot(corpus, Propagation), basis, 0, propagate)

    model = Model(build.index, builds.recipe(fit.corpus), fit.labels, fit.classifier, propagation)
    return Snapshot(build, fit, model)


def _fit(service: Service, corpus: Corpus, build: Build) -> tuple[int, Fit]:
    labelling = service.truth.labelling(corpus)
    corpus, states, where = labelling.corpus, labelling.states, columns(labelling.corpus)
    taught = states.serials(State.SELECTABLE | State.LABELLED)
    decided = (consensus.decide(labelling.votes[serial]) for serial in taught.tolist())
    classes = np.array([where[number] for number in decided if number is not None], int)
    rows = build.rows(taught)
    labels = Labels(rows[rows >= 0], classes[rows >= 0], len(where))

    late = dict(zip(taught[rows < 0].tolist(), classes[rows < 0].tolist(), strict=True))
    extra = priors.hints(service, corpus, build.index)
    if texts := {at: d.text for at, d in service.truth.documents(corpus, [*late]).items()}:
        own = vectors.of_documents(service, corpus, texts)
        features = build.index.features_of(texts.values(), own)
        extra.append(Examples(features, np.array([late[at] for at in texts])))
    model = Model.fit(build.index, builds.recipe(corpus), labels, extra=extra)

    is_open = states.mask(State.SELECTABLE, lacking=State.LABELLED)
    skipped: dict[str, list[int]] = {}
    for serial in np.flatnonzero(is_open & states.mask(State.VOTED)).tolist():
        for vote in labelling.votes[serial]:
            skipped.setdefault(vote.annotator, []).append(serial)
    skips = {who: np.setdiff1d(build.rows(np.array(at)), -1) for who, at in skipped.items()}
    open_rows = is_open[build.serials]
    unbuilt = int(is_open.sum() - open_rows.sum())
    return corpus.version, Fit(corpus, labels, model.classifier, open_rows, skips, unbuilt)
