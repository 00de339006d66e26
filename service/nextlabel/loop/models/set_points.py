"""The model as of the last set point, which serves until enough labels have come for the next.

A set point is a number of labels. The model there has learnt from that many of the earliest, so it
follows from what is stored, and every replica has the same. A change to any of those labels, or to
anything else that it has learnt from, gives another model.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nextlabel.learning import Labels, Model
from nextlabel.learning.arrays import Ints
from nextlabel.learning.models.classifier import TrainedClassifier
from nextlabel.loop.indexing import layers
from nextlabel.loop.indexing.layers import Build
from nextlabel.loop.models import priors, shared_cache, snapshots, teaching
from nextlabel.loop.models.fits import Lesson
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.models.teaching import TeacherVersion
from nextlabel.loop.service import Service
from nextlabel.store.cache.derived import Kind, Slot
from nextlabel.store.records import Corpus

FEWEST_LABELS = 32  # with fewer, each label changes too much
LONGEST_STEP = 128  # labels from one set point to the next
_STEPS_A_DOUBLING = 8


@dataclass(frozen=True)
class SetPoint:
    snapshot: Snapshot  # its fit has all the labels, and its model lacks the `recent` ones
    recent: Labels
    digest: str  # of all that the model has learnt from
    # 0 and 1 in turn. What is cached for a set point must not displace that for the one before,
    # which slower requests may still need.
    side: int
    refitted: Callable[[], Snapshot]  # with a model that has learnt from all the labels


@dataclass(frozen=True)
class _Trained:
    classifier: TrainedClassifier
    teachers: list[TeacherVersion]


def step(n_labels: int) -> int:
    """The distance between set points, around this many labels."""
    return min(LONGEST_STEP, doubling_step(n_labels, _STEPS_A_DOUBLING))


def doubling_step(n: int, n_steps: int) -> int:
    """So many steps of this size lead from the last power of two to the next."""
    last_power: int = 2 ** (n.bit_length() - 1)
    return last_power // n_steps


def current(service: Service, corpus: Corpus, build: Build) -> SetPoint | None:
    """None if there are few labels, or some are of documents that are not yet in the build."""
    lesson = Lesson.gather(service, corpus, build, learns_audit=False)
    n_labels = len(lesson.training)
    if n_labels < FEWEST_LABELS or len(lesson.late):
        return None
    corpus = lesson.corpus
    n_steps = n_labels // step(n_labels)
    early, later = _split(lesson, n_steps * step(n_labels))
    labels, recent = lesson.labels[early], lesson.labels[later]
    versions = lesson.teacher_versions
    digest = shared_cache.digest(corpus, build, versions, lesson.ledger.words, labels)
    side = n_steps % 2

    def train() -> tuple[int, _Trained]:
        return 0, _Trained(lesson.train(early), versions)

    slot = Slot(corpus, Kind(f"set_point{side}", _Trained))
    trained = service.derived.get(slot, digest, 0, train)
    pairs = zip(trained.teachers, lesson.teachers, strict=True)
    teachers = [version.in_same_units(teacher) for version, teacher in pairs]
    refitted = partial(snapshots.of_build, service, corpus, build, learns_audit=False)
    build = teaching.with_teachers(build, teachers)
    word_priors = partial(priors.word_priors, service, corpus, build.index)
    classifier = trained.classifier
    if not recent.meant().any(axis=1).all():
        classifier = replace(classifier, allows_none=True)
    model = Model(build.index, layers.recipe(corpus), labels, classifier, word_priors)
    snapshot = Snapshot(build, lesson.fit(classifier, trained.teachers), model, teachers)
    return SetPoint(snapshot, recent, digest, side, refitted)


def _split(lesson: Lesson, n_early: int) -> tuple[Ints, Ints]:
    """The positions of the earliest labels and of the rest, both ascending."""
    times = lesson.ledger.decisions.times[lesson.training]
    last_time = np.partition(times, n_early - 1)[n_early - 1]
    is_early = times < last_time
    ties = np.flatnonzero(times == last_time)
    is_early[ties[: n_early - np.count_nonzero(is_early)]] = True
    return lesson.training[is_early], lesson.training[~is_early]
