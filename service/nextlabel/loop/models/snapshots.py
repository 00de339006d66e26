"""The model of a corpus as of now: fitted once a version, by whichever process asks first.

The model that chooses documents never sees the audit. If it did, each audit label would sway which
of its neighbours get labelled, and cross-validating the audit could not undo that. The model that
predicts is a second fit, `with_audit`.
"""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TypeVar
from weakref import WeakValueDictionary

import numpy as np

from nextlabel.errors import Problem
from nextlabel.learning import Examples, Labels, Model, Recipe
from nextlabel.learning.arrays import Floats, Ints, Mask, indicators
from nextlabel.learning.models.classifier import TrainedClassifier
from nextlabel.learning.models.model import ModelCache
from nextlabel.learning.selection.costs import Pace
from nextlabel.loop.classes import goal, rules
from nextlabel.loop.classes.names import class_columns
from nextlabel.loop.corpus.consensus import Consensus
from nextlabel.loop.finding import catalogue
from nextlabel.loop.finding.query import Filter
from nextlabel.loop.indexing import builds, embeddings, layers
from nextlabel.loop.indexing.layers import Build
from nextlabel.loop.models import priors, teaching
from nextlabel.loop.models.teaching import CachedTeacher, TeacherVersion
from nextlabel.loop.service import Service
from nextlabel.store.cache.derived import Derived, Kind, Slot
from nextlabel.store.connection import Failure
from nextlabel.store.readings import Labelling, States
from nextlabel.store.records import Corpus, State

log = logging.getLogger(__name__)

T = TypeVar("T")

_PATIENCE = 0.5  # seconds that `latest` waits for the current model
_refreshes: WeakValueDictionary[str, threading.Thread] = WeakValueDictionary()
_guard = threading.Lock()


@dataclass(frozen=True)
class Fit:
    """All that an answer needs from one version of the labels, in the rows of one build."""

    corpus: Corpus
    labels: Labels
    times: Floats  # when each of those was first labelled or, if the goal asks, leased
    held_out: Labels  # the audit and the test set, which measure the model
    is_test: Mask  # (held out,)
    is_audit: Mask  # (held out,): drawn with no filter. The rest were drawn under one
    learns_audit: bool  # whether the audit is among `labels` too
    classifier: TrainedClassifier
    open_rows: Mask  # selectable and unlabelled
    skips: dict[str, Ints]  # the rows that each annotator has skipped
    unbuilt: int  # selectable, unlabelled documents that came after the build
    pace: Pace
    own_paces: dict[str, Pace]  # of the annotators whose labels have seconds
    teachers: list[TeacherVersion]

    @property
    def n_test(self) -> int:
        return int(self.is_test.sum())

    @property
    def skipped_rows(self) -> Ints:
        return np.concatenate([np.zeros(0, int), *self.skips.values()])


@dataclass(frozen=True)
class Snapshot:
    """A build and a fit that belong together, and the model that they make."""

    build: Build  # its index has the teachers
    fit: Fit
    model: Model
    teachers: list[CachedTeacher]

    def random_keys(self, draw: str) -> Floats:
        return self.build.random_keys(self.fit.corpus, draw)

    def passing(self, service: Service, wanted: Filter) -> Mask:
        """(documents,): which rows pass the filter."""
        return catalogue.passing(service, self.fit.corpus, wanted, self.build.serials)


_FIT = Kind("fit", Fit, made_from=lambda fit: fit.corpus)
_FIT_WITH_AUDIT = Kind("fit_with_audit", Fit, made_from=lambda fit: fit.corpus)


class _SharedCache(ModelCache):
    """What one process has worked out for a model, the others need not."""

    def __init__(self, derived: Derived, fit: Fit, build: Build) -> None:
        super().__init__()
        self._derived = derived
        self._corpus = fit.corpus
        self._suffix = "_with_audit" if fit.learns_audit else ""
        self._basis = f"{build.digest}.{fit.corpus.version}"

    def get_or_compute(self, name: str, value_type: type[T], compute: Callable[[], T]) -> T:
        slot = Slot(self._corpus, Kind(name + self._suffix, value_type))
        fetch = partial(self._derived.get, slot, self._basis, 0, lambda: (0, compute()))
        return super().get_or_compute(name, value_type, fetch)


def current(service: Service, corpus: Corpus) -> Snapshot:
    """It reflects every write up to `corpus.version`, and perhaps later ones."""
    return _of_build(service, corpus, builds.current(service, corpus), learns_audit=False)


def with_audit(service: Service, corpus: Corpus) -> tuple[Snapshot, Model]:
    """The same with a model that has learnt from the audit too, and the model that has not."""
    build = builds.current(service, corpus)
    while True:
        blind = _of_build(service, corpus, build, learns_audit=False)
        if blind.fit.is_test.all():
            return blind, blind.model
        snapshot = _of_build(service, blind.fit.corpus, build, learns_audit=True)
        corpus = snapshot.fit.corpus
        if list(corpus.classes) == list(blind.fit.corpus.classes):  # or they changed meanwhile
            return snapshot, blind.model


def _of_build(service: Service, corpus: Corpus, build: Build, *, learns_audit: bool) -> Snapshot:
    slot = Slot(corpus, _FIT_WITH_AUDIT if learns_audit else _FIT)
    make = partial(_fit, service, corpus, build, learns_audit)
    fit = service.derived.get(slot, build.digest, corpus.version, make)
    teachers = teaching.of_fit(service, fit.corpus, build, fit.held_out.rows, fit.teachers)
    return _snapshot(service, build, fit, teachers)


def latest(service: Service, corpus: Corpus) -> Snapshot | None:
    """The current model if it is soon to be had, and otherwise the last that was finished."""
    with _guard:
        refresh = _refreshes.get(corpus.uid)
        if not (refresh and refresh.is_alive()):
            refresh = threading.Thread(target=_refresh, args=(service, corpus), daemon=True)
            _refreshes[corpus.uid] = refresh
            refresh.start()
    refresh.join(_PATIENCE)
    build = layers.find_newest(service, corpus)
    fit = build and service.derived.find_newest(Slot(corpus, _FIT), build.digest)
    if not (build and fit):
        return None
    teachers = teaching.find_of_fit(service, fit.corpus, fit.teachers)
    return None if teachers is None else _snapshot(service, build, fit, teachers)


def _refresh(service: Service, corpus: Corpus) -> None:
    with suppress(Problem, Failure):  # whoever needs the current model will hear of it
        current(service, corpus)


def _snapshot(service: Service, build: Build, fit: Fit, teachers: list[CachedTeacher]) -> Snapshot:
    build = teaching.with_teachers(build, teachers)
    word_priors = partial(priors.word_priors, service, fit.corpus, build.index)
    recipe = layers.recipe(fit.corpus)
    memory = _SharedCache(service.derived, fit, build)
    model = Model(build.index, recipe, fit.labels, fit.classifier, word_priors, memory)
    return Snapshot(build, fit, model, teachers)


def refitter(service: Service, snapshot: Snapshot) -> Callable[[Ints, Recipe], Model]:
    """A function that fits a model to only some of the labels, given their positions."""
    model = snapshot.model
    hints = cache(partial(priors.hints, service, snapshot.fit.corpus, snapshot.build))

    def refit(positions: Ints, recipe: Recipe) -> Model:
        fitted = Model.fit(model.index, recipe, model.labels[positions], extra=hints())
        return replace(fitted, word_priors=model.word_priors)

    return refit


def held_out(corpus: Corpus, states: States) -> Mask:
    """The serial numbers whose labels measure the model. With no share, there is no audit."""
    # An uneven audit has no use for what was drawn under a filter: see `auditing`.
    is_drawn = states.mask(State.AUDIT) if corpus.favoured else states.drawn()
    is_audit = is_drawn & bool(corpus.teamwork.audit_share)
    return is_audit | states.mask(State.PRESENT, lacking=State.SELECTABLE)


def _fit(service: Service, corpus: Corpus, build: Build, learns_audit: bool) -> tuple[int, Fit]:
    began = time.perf_counter()
    labelling = service.truth.labelling(corpus)
    corpus, states = labelling.corpus, labelling.states
    serials = states.serials(State.LABELLED)
    labels = _consensus_labels(labelling, serials, build)
    is_built = labels.rows >= 0
    is_test = ~states.mask(State.SELECTABLE)[serials]
    is_held_out = held_out(corpus, states)[serials]
    is_learnt = ~is_test if learns_audit else ~is_held_out
    training = np.flatnonzero(is_built & is_learnt)
    testing = np.flatnonzero(is_built & is_held_out)

    teachers = teaching.current(service, corpus, build, labels.rows[testing])
    build = teaching.with_teachers(build, teachers)
    extra = priors.hints(service, corpus, build)
    # Labelled documents that came after the build are learnt from as new texts.
    if late := service.truth.documents(corpus, serials[~is_built & is_learnt].tolist()):
        texts = {serial: document.text for serial, document in late.items()}
        vectors = embeddings.at_hand(service, corpus, build.sources, texts)
        answers = teaching.late_answers(teachers, np.array(list(late)))
        features = build.index.features_of(texts.values(), vectors, answers)
        extra.append(Examples(features, labels.targets[np.searchsorted(serials, list(late))]))
    model = Model.fit(build.index, layers.recipe(corpus), labels[training], extra=extra)

    is_open = states.mask(State.SELECTABLE, lacking=State.LABELLED)
    open_rows = is_open[build.serials]
    pace, own_paces = _paces(labelling, build)
    fit = Fit(
        corpus=corpus,
        labels=model.labels,
        times=_times(service, labelling, serials[training]),
        held_out=labels[testing],
        is_test=is_test[testing],
        is_audit=(states.mask(State.AUDIT)[serials] & ~is_test)[testing],
        learns_audit=learns_audit,
        classifier=model.classifier,
        open_rows=open_rows,
        skips=_skips(labelling, is_open, build),
        unbuilt=int(is_open.sum() - open_rows.sum()),
        pace=pace,
        own_paces=own_paces,
        teachers=[TeacherVersion.of(each, corpus) for each in teachers],
    )
    milliseconds = round(1000 * (time.perf_counter() - began), 1)
    log.debug("Fitted a model.", extra={"corpus": corpus.name, "milliseconds": milliseconds})
    return corpus.version, fit


def _consensus_labels(labelling: Labelling, serials: Ints, build: Build) -> Labels:
    """The row of a document that came after the build is −1."""
    consensus = Consensus.of(labelling.corpus, labelling.votes.values())
    columns = class_columns(labelling.corpus)
    decided = (consensus.decide(labelling.votes[serial]) or () for serial in serials.tolist())
    targets = indicators([[columns[number] for number in each] for each in decided], len(columns))
    return Labels(rules.task(labelling.corpus), build.rows(serials), targets)


def _times(service: Service, labelling: Labelling, serials: Ints) -> Floats:
    corpus, votes = labelling.corpus, labelling.votes
    offered = service.leases.offer_times(corpus) if goal.of(corpus).needs_lease_order else {}
    return np.array([offered.get(serial, votes[serial][0].time) for serial in serials.tolist()])


def _skips(labelling: Labelling, is_open: Mask, build: Build) -> dict[str, Ints]:
    skipped = defaultdict(list)
    for serial in np.flatnonzero(is_open & labelling.states.mask(State.VOTED)).tolist():
        for vote in labelling.votes[serial]:
            skipped[vote.annotator].append(serial)
    return {who: np.setdiff1d(build.rows(np.array(each)), -1) for who, each in skipped.items()}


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
