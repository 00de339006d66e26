"""The model of a corpus as of now: fitted once a version, by whichever process asks first."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from nextlabel.learning import Labels, Model, Recipe, lexicon
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.classifier import Classifier
from nextlabel.loop import builds, consensus
from nextlabel.loop.builds import Build
from nextlabel.loop.classes import polarity
from nextlabel.loop.service import Service
from nextlabel.store.derived import Slot
from nextlabel.store.readings import Priors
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
class Propagation:
    word_scores: Floats


@dataclass(frozen=True)
class Snapshot:
    build: Build
    fit: Fit
    model: Model


DERIVED = Build, Fit, Propagation


def current(service: Service, corpus: Corpus) -> Snapshot:
    """It reflects every write up to `corpus.version`, and perhaps later ones."""
    derived, build = service.derived, builds.current(service, corpus)
    slot = Slot(corpus, Fit)
    fit = derived.get(slot, build.digest, corpus.version, lambda: _fit(service, corpus, build))

    def propagate() -> tuple[int, Propagation]:
        priors = _word_priors(build, fit.corpus, service.truth.priors(corpus))
        return 0, Propagation(model.propagate(priors))

    @cache
    def word_scores() -> Floats:
        basis = f"{build.digest}.{fit.corpus.version}"
        return derived.get(Slot(corpus, Propagation), basis, 0, propagate).word_scores

    recipe = Recipe(**fit.corpus.settings)
    model = Model(build.index, recipe, fit.labels, fit.classifier, word_scores)
    return Snapshot(build, fit, model)


def _fit(service: Service, corpus: Corpus, build: Build) -> tuple[int, Fit]:
    labelling = service.truth.labelling(corpus)
    corpus, states, columns = labelling.corpus, labelling.states, _columns(labelling.corpus)
    taught = states.serials(State.SELECTABLE | State.LABELLED)
    decided = (consensus.decide(labelling.votes[serial]) for serial in taught.tolist())
    classes = np.array([columns[number] for number in decided if number is not None], int)
    rows = build.rows(taught)
    labels = Labels(rows[rows >= 0], classes[rows >= 0], len(columns))

    late = dict(zip(taught[rows < 0].tolist(), classes[rows < 0].tolist(), strict=True))
    unindexed = [(d.text, late[at]) for at, d in service.truth.documents(corpus, [*late]).items()]
    model = Model.fit(build.index, Recipe(**corpus.settings), labels, unindexed=unindexed)

    is_open = states.mask(State.SELECTABLE, lacking=State.LABELLED)
    skipped: dict[str, list[int]] = {}
    for serial in np.flatnonzero(is_open & states.mask(State.VOTED)).tolist():
        for vote in labelling.votes[serial]:
            skipped.setdefault(vote.annotator, []).append(serial)
    skips = {who: np.setdiff1d(build.rows(np.array(at)), -1) for who, at in skipped.items()}
    open_rows = is_open[build.serials]
    unbuilt = int(is_open.sum() - open_rows.sum())
    return corpus.version, Fit(corpus, labels, model.classifier, open_rows, skips, unbuilt)


def _word_priors(build: Build, corpus: Corpus, priors: Priors) -> Floats:
    """`priors` can be a moment newer than `corpus`, so a class may be unknown to either."""
    columns = _columns(corpus)
    entries: dict[str, list[int]] = {}
    if poles := polarity(corpus):
        for word, is_positive in lexicon.vader().items():
            entries[word] = [columns[poles["positive" if is_positive else "negative"]]]
    for word, classes in priors.words.items():
        if known := [columns[number] for number in classes if number in columns]:
            entries[word] = known

    # A class added since the round has no posterior, so then every word starts afresh.
    then, carried = priors.corpus.round_classes, None
    if set(then) == set(columns):
        order = [then.index(number) for number in columns]
        stored = np.frombuffer(b"".join(priors.carried.values()), "<f4")
        posteriors = stored.reshape(len(priors.carried), len(then))[:, order]
        carried = dict(zip(priors.carried, posteriors, strict=True))
    return lexicon.word_priors(build.index.vocabulary, len(columns), entries, carried)


def _columns(corpus: Corpus) -> dict[int, int]:
    """Where each class id stands in the model: one order, the corpus's, everywhere."""
    return {number: column for column, number in enumerate(corpus.classes)}
