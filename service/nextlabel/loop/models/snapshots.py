"""The model of a corpus as of now: fitted once a version, by whichever process asks first.

The model that chooses documents never sees the audit. If it did, each audit label would sway which
of its neighbours get labelled, and cross-validating the audit could not undo that. The model that
predicts is a second fit, `with_audit`.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from weakref import WeakValueDictionary

from nextlabel.errors import Problem
from nextlabel.learning import Model, Recipe
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.loop.finding import catalogue
from nextlabel.loop.finding.query import Filter
from nextlabel.loop.indexing import builds, layers
from nextlabel.loop.indexing.layers import Build
from nextlabel.loop.models import priors, teaching
from nextlabel.loop.models.fits import Fit, Lesson
from nextlabel.loop.models.shared_cache import SharedCache
from nextlabel.loop.models.teaching import CachedTeacher
from nextlabel.loop.service import Service
from nextlabel.store.cache.derived import Kind, Slot
from nextlabel.store.connection import Failure
from nextlabel.store.records import Corpus

_PATIENCE = 0.5  # seconds that `latest` waits for the current model
_refreshes: WeakValueDictionary[str, threading.Thread] = WeakValueDictionary()
_guard = threading.Lock()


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
        """(documents,): which rows pass the filter. It is read-only."""
        corpus = self.fit.corpus

        def find() -> Mask:
            passes = catalogue.passing(service, corpus, wanted, self.build.serials)
            passes.flags.writeable = False
            return passes

        basis = self.build.digest, corpus.meta_token or corpus.moment
        return service.kept.get(("passing", corpus.uid, repr(wanted)), basis, find, len)


_FIT = Kind("fit", Fit, made_from=lambda fit: fit.corpus)
_FIT_WITH_AUDIT = Kind("fit_with_audit", Fit, made_from=lambda fit: fit.corpus)


def current(service: Service, corpus: Corpus) -> Snapshot:
    """It reflects every write up to `corpus.version`, and perhaps later ones."""
    return of_build(service, corpus, builds.current(service, corpus), learns_audit=False)


def with_audit(service: Service, corpus: Corpus) -> tuple[Snapshot, Model]:
    """The same with a model that has learnt from the audit too, and the model that has not."""
    build = builds.current(service, corpus)
    while True:
        blind = of_build(service, corpus, build, learns_audit=False)
        if blind.fit.is_test.all():
            return blind, blind.model
        snapshot = of_build(service, blind.fit.corpus, build, learns_audit=True)
        corpus = snapshot.fit.corpus
        if list(corpus.classes) == list(blind.fit.corpus.classes):  # or they changed meanwhile
            return snapshot, blind.model


def of_build(service: Service, corpus: Corpus, build: Build, *, learns_audit: bool) -> Snapshot:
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
    owner = (_FIT_WITH_AUDIT if fit.learns_audit else _FIT).name
    memory = SharedCache(service.derived, fit.corpus, owner, f"{build.digest}.{fit.corpus.version}")
    model = Model(build.index, recipe, fit.labels, fit.classifier, word_priors, memory)
    return Snapshot(build, fit, model, teachers)


def refitter(service: Service, snapshot: Snapshot) -> Callable[[Ints, Recipe], Model]:
    """A function that fits a model to only some of the labels, given their positions."""
    model, fit = snapshot.model, snapshot.fit
    hints = cache(partial(priors.hints, service, fit.corpus, snapshot.build, fit.words))

    def refit(positions: Ints, recipe: Recipe) -> Model:
        fitted = Model.fit(model.index, recipe, model.labels[positions], extra=hints())
        return replace(fitted, word_priors=model.word_priors)

    return refit


def _fit(service: Service, corpus: Corpus, build: Build, learns_audit: bool) -> tuple[int, Fit]:
    lesson = Lesson.gather(service, corpus, build, learns_audit=learns_audit)
    return lesson.corpus.version, lesson.fit(lesson.train(lesson.training), lesson.teacher_versions)
