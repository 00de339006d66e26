"""From what is stored to a fit: which labels teach and which measure, and who takes how long."""

import logging
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np

from nextlabel.learning import Examples, Labels, Model
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.models.classifier import TrainedClassifier
from nextlabel.learning.selection.costs import Pace
from nextlabel.loop.classes import goal, rules
from nextlabel.loop.indexing import embeddings, layers
from nextlabel.loop.indexing.layers import Build
from nextlabel.loop.models import ledger, priors, teaching
from nextlabel.loop.models.ledger import Ledger
from nextlabel.loop.models.teaching import CachedTeacher, TeacherVersion
from nextlabel.loop.service import Service
from nextlabel.store.readings import States
from nextlabel.store.records import Corpus, State

log = logging.getLogger(__name__)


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
    unchecked: Ints  # the rows that named annotators have labelled, but too few for the overlap
    skips: dict[str, Ints]  # the rows that each annotator has skipped
    unbuilt: int  # selectable, unlabelled documents that came after the build
    pace: Pace
    own_paces: dict[str, Pace]  # of the annotators whose labels have seconds
    teachers: list[TeacherVersion]
    words: dict[str, list[int]]  # the labelled words, and the classes of each

    @property
    def n_test(self) -> int:
        return int(self.is_test.sum())

    @property
    def skipped_rows(self) -> Ints:
        return np.concatenate([np.zeros(0, int), *self.skips.values()])


@dataclass(frozen=True)
class Lesson:
    """All that a fit is made from. It is quick to gather, unless a teacher must be distilled."""

    service: Service
    build: Build  # with no teachers
    ledger: Ledger
    learns_audit: bool
    labels: Labels  # all the ledger's. The row of a document that came after the build is −1
    # Positions among those:
    training: Ints
    testing: Ints
    late: Ints  # to be learnt from, but they have no row
    teachers: list[CachedTeacher]

    @classmethod
    def gather(cls, service: Service, corpus: Corpus, build: Build, *, learns_audit: bool) -> Self:
        current = ledger.current(service, corpus)
        corpus, decisions = current.corpus, current.decisions
        labels = Labels(rules.task(corpus), build.rows(decisions.serials), decisions.targets)
        states = current.states.of(decisions.serials)
        is_built = labels.rows >= 0
        is_held_out = held_out(corpus, states)
        is_learnt = states.mask(State.SELECTABLE) if learns_audit else ~is_held_out
        testing = np.flatnonzero(is_built & is_held_out)
        return cls(
            service=service,
            build=build,
            ledger=current,
            learns_audit=learns_audit,
            labels=labels,
            training=np.flatnonzero(is_built & is_learnt),
            testing=testing,
            late=np.flatnonzero(~is_built & is_learnt),
            teachers=teaching.current(service, corpus, build, labels.rows[testing]),
        )

    @property
    def corpus(self) -> Corpus:
        return self.ledger.corpus

    @property
    def teacher_versions(self) -> list[TeacherVersion]:
        return [TeacherVersion.of(each, self.corpus) for each in self.teachers]

    def train(self, positions: Ints) -> TrainedClassifier:
        """On these of the labels, and the late ones."""
        began = time.perf_counter()
        build = teaching.with_teachers(self.build, self.teachers)
        hints = priors.hints(self.service, self.corpus, build, self.ledger.words)
        extra = hints + self._late_examples(build)
        recipe = layers.recipe(self.corpus)
        model = Model.fit(build.index, recipe, self.labels[positions], extra=extra)
        milliseconds = round(1000 * (time.perf_counter() - began), 1)
        details = {"corpus": self.corpus.name, "milliseconds": milliseconds}
        log.debug("Fitted a model.", extra=details)
        return model.classifier

    def fit(self, classifier: TrainedClassifier, teachers: list[TeacherVersion]) -> Fit:
        states = self.ledger.states
        of_testing = states.of(self.ledger.decisions.serials[self.testing])
        is_test = ~of_testing.mask(State.SELECTABLE)
        open_rows = states.of_ascending(self.build.serials).mask(State.SELECTABLE, State.LABELLED)
        n_open = states.count(State.SELECTABLE, lacking=State.LABELLED)
        pace, own_paces = self._paces()
        return Fit(
            corpus=self.corpus,
            labels=self.labels[self.training],
            times=self._times(),
            held_out=self.labels[self.testing],
            is_test=is_test,
            is_audit=of_testing.mask(State.AUDIT) & ~is_test,
            learns_audit=self.learns_audit,
            classifier=classifier,
            open_rows=open_rows,
            unchecked=self._unchecked(),
            skips=self._skips(),
            unbuilt=n_open - int(np.count_nonzero(open_rows)),
            pace=pace,
            own_paces=own_paces,
            teachers=teachers,
            words=self.ledger.words,
        )

    def _late_examples(self, build: Build) -> list[Examples]:
        """Labelled documents that came after the build are learnt from as new texts."""
        serials = self.ledger.decisions.serials
        if not (late := self.service.truth.documents(self.corpus, serials[self.late].tolist())):
            return []
        texts = {serial: document.text for serial, document in late.items()}
        vectors = embeddings.at_hand(self.service, self.corpus, build.sources, texts)
        answers = teaching.late_answers(self.teachers, np.array(list(late)))
        features = build.index.features_of(texts.values(), vectors, answers)
        return [Examples(features, self.labels.targets[np.searchsorted(serials, list(late))])]

    def _times(self) -> Floats:
        decisions = self.ledger.decisions
        times = decisions.times[self.training]
        if not goal.of(self.corpus).needs_lease_order:
            return times
        offered = self.service.leases.offer_times(self.corpus)
        return np.array(list(map(offered.get, decisions.serials[self.training].tolist(), times)))

    def _unchecked(self) -> Ints:
        opinions, rows = self.ledger.decisions.opinions, self.labels.rows
        is_short = (opinions > 0) & (opinions < self.corpus.teamwork.overlap_annotators)
        return rows[is_short & (rows >= 0)]

    def _skips(self) -> dict[str, Ints]:
        serials = np.array(sorted(self.ledger.skipped), int)
        skipped = defaultdict(list)
        for serial in serials[self.ledger.states.of(serials).mask(State.SELECTABLE)].tolist():
            for vote in self.ledger.skipped[serial]:
                skipped[vote.annotator].append(serial)
        rows = {who: self.build.rows(np.array(each)) for who, each in skipped.items()}
        return {who: each[each >= 0] for who, each in rows.items()}

    def _paces(self) -> tuple[Pace, dict[str, Pace]]:
        """Everyone's, and each annotator's own."""
        timings = self.ledger.timings
        rows = self.build.rows(timings.serials)
        is_built = rows >= 0
        lengths = self.build.index.lengths[rows[is_built]]
        seconds, annotators = timings.seconds[is_built], timings.annotators[is_built]
        pace = Pace.fit(lengths, seconds)
        own_paces = {}
        for number in np.unique(annotators).tolist():
            is_own = annotators == number
            own_paces[timings.names[number]] = pace.adjusted(lengths[is_own], seconds[is_own])
        return pace, own_paces


def held_out(corpus: Corpus, states: States) -> Mask:
    """Which documents' labels measure the model. With no share, there is no audit."""
    # An uneven audit has no use for what was drawn under a filter: see `auditing`.
    is_drawn = states.mask(State.AUDIT) if corpus.favoured else states.drawn()
    is_audit = is_drawn & bool(corpus.teamwork.audit_share)
    return is_audit | states.mask(State.PRESENT, lacking=State.SELECTABLE)
