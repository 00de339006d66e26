"""The model of a corpus as of now: fitted once a version, by whichever process asks first."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from nextlabel.learning import Examples, Labels, Model
from nextlabel.learning.arrays import Floats, Ints, Mask, indicators
from nextlabel.learning.classifier import Classifier, Propagation
from nextlabel.learning.costs import Pace
from nextlabel.learning.model import Memory
from nextlabel.learning.posterior import Posterior
from nextlabel.learning.strategies.committee import Bags, Reach
from nextlabel.learning.strategies.conflict import Specialists
from nextlabel.loop import builds, consensus, priors, rules, vectors
from nextlabel.loop.builds import Build
from nextlabel.loop.classes import columns
from nextlabel.loop.service import Service
from nextlabel.store.derived import Derived, Slot
from nextlabel.store.readings import Labelling
from nextlabel.store.records import Corpus, State

T = TypeVar("T")


@dataclass(frozen=True)
class Fit:
    """All that an answer needs from one version of the labels, in the rows of one build."""

    corpus: Corpus
    labels: Labels
    classifier: Classifier
    open_rows: Mask  # selectable and unlabelled
    skips: dict[str, Ints]  # the rows that each annotator has skipped
    unbuilt: int  # selectable, unlabelled documents that came after the build
    pace: Pace
    own_paces: dict[str, Pace]  # of the annotators whose labels have seconds


@dataclass(frozen=True)
class Snapshot:
    build: Build
    fit: Fit
    model: Model

    def seconds(self, annotator: str | None) -> Floats:
        """How long each row should take to label."""
        pace = self.fit.own_paces.get(annotator, self.fit.pace) if annotator else self.fit.pace
        return pace.seconds(self.build.index.lengths)


DERIVED = Build, vectors.Embedded, Fit, Propagation, Posterior, Bags, Reach, Specialists


class _SharedMemory(Memory):
    """What one process has worked out for a model, the others need not."""

    def __init__(self, derived: Derived, corpus: Corpus, build: Build) -> None:
        super().__init__()
        self._derived, self._corpus = derived, corpus
        self._basis = f"{build.digest}.{corpus.version}"

    def recall(self, kind: type[T], make: Callable[[], T]) -> T:
        slot = Slot(self._corpus, kind)
        fetch = partial(self._derived.get, slot, self._basis, 0, lambda: (0, make()))
        return super().recall(kind, fetch)


def current(service: Service, corpus: Corpus) -> Snapshot:
    """It reflects every write up to `corpus.version`, and perhaps later ones."""
    derived, build = service.derived, builds.current(service, corpus)
    slot = Slot(corpus, Fit)
    fit = derived.get(slot, build.digest, corpus.version, lambda: _fit(service, corpus, build))
    word_priors = partial(priors.word_priors, service, fit.corpus, build.index)
    recipe, memory = builds.recipe(fit.corpus), _SharedMemory(derived, fit.corpus, build)
    model = Model(build.index, recipe, fit.labels, fit.classifier, word_priors, memory)
    return Snapshot(build, fit, model)


def _fit(service: Service, corpus: Corpus, build: Build) -> tuple[int, Fit]:
    labelling = service.truth.labelling(corpus)
    corpus, states, where = labelling.corpus, labelling.states, columns(labelling.corpus)
    taught = states.serials(State.SELECTABLE | State.LABELLED)
    decided = (consensus.decide(corpus, labelling.votes[serial]) for serial in taught.tolist())
    targets = indicators([[where[n] for n in numbers or ()] for numbers in decided], len(where))
    rows = build.rows(taught)
    labels = Labels(rules.task(corpus), rows, targets)[np.flatnonzero(rows >= 0)]

    extra = priors.hints(service, corpus, build.index)
    if late := service.truth.documents(corpus, taught[rows < 0].tolist()):
        texts = {serial: document.text for serial, document in late.items()}
        own = vectors.of_documents(service, corpus, texts)
        features = build.index.features_of(texts.values(), own)
        extra.append(Examples(features, targets[np.searchsorted(taught, list(late))]))
    model = Model.fit(build.index, builds.recipe(corpus), labels, extra=extra)

    is_open = states.mask(State.SELECTABLE, lacking=State.LABELLED)
    skipped: dict[str, list[int]] = {}
    for serial in np.flatnonzero(is_open & states.mask(State.VOTED)).tolist():
        for vote in labelling.votes[serial]:
            skipped.setdefault(vote.annotator, []).append(serial)
    skips = {who: np.setdiff1d(build.rows(np.array(at)), -1) for who, at in skipped.items()}
    open_rows = is_open[build.serials]
    unbuilt = int(is_open.sum() - open_rows.sum())
    paces = _paces(labelling, build)
    return corpus.version, Fit(corpus, labels, model.classifier, open_rows, skips, unbuilt, *paces)


def _paces(labelling: Labelling, build: Build) -> tuple[Pace, dict[str, Pace]]:
    """Everyone's, and each annotator's own."""
    timed: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for serial, votes in sorted(labelling.votes.items()):
        for vote in votes:
            if vote.seconds and vote.classes is not None:
                timed[vote.annotator].append((serial, vote.seconds))

    def measured(pairs: list[tuple[int, float]]) -> tuple[Ints, Floats]:
        serials, seconds = np.reshape(pairs, (-1, 2)).T
        rows = build.rows(serials.astype(int))
        return build.index.lengths[rows[rows >= 0]], seconds[rows >= 0]

    pace = Pace.fit(*measured([pair for who in sorted(timed) for pair in timed[who]]))
    return pace, {who: pace.adjusted(*measured(pairs)) for who, pairs in timed.items()}
