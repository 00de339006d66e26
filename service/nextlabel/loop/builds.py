"""Building the index of a corpus: on demand if it is small, and otherwise in the background."""

import hashlib
import logging
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nextlabel.errors import Conflict, Full, Problem, Unavailable, quoted
from nextlabel.learning import Index, Recipe
from nextlabel.learning.arrays import Ints
from nextlabel.loop import vectors
from nextlabel.loop.service import Service
from nextlabel.settings import Settings
from nextlabel.store import connection
from nextlabel.store.derived import Slot
from nextlabel.store.jobs import JobState
from nextlabel.store.records import Corpus, State

log = logging.getLogger(__name__)

_DOCUMENT_COST = 50  # a document takes about as long as this many characters of text
_TEXT_READ = 4_000_000  # characters to hold at a time
_WAITERS = threading.Semaphore(8)  # so that requests for unbuilt corpora cannot crowd out labels
DONE = JobState("done", 1)


@dataclass(frozen=True)
class Build:
    index: Index
    serials: Ints  # of each row, ascending
    digest: str  # equal for builds that have the same rows and columns

    def rows(self, serials: Ints) -> Ints:
        """The row of each document, or −1 for one that came after this build."""
        rows = np.searchsorted(self.serials, serials)
        found = np.searchsorted(self.serials, serials, side="right") > rows
        return np.where(found, rows, -1)


def recipe(corpus: Corpus) -> Recipe:
    return Recipe.of(corpus.preset, **corpus.settings)


def current(service: Service, corpus: Corpus) -> Build:
    """The build of these very documents or, while that is being made, the one before."""
    derived, slot = service.derived, Slot(corpus, Build)
    if _is_small(service, corpus):
        return _obtain(service, corpus)
    deadline = time.monotonic() + service.settings.build_wait
    while not (build := derived.find(slot, "", corpus.revision)):
        job = ensure(service, corpus)
        if build := derived.last(slot) or derived.find(slot, "", 0):
            break
        if job.state == "failed":
            raise Conflict(
                f"Corpus {quoted(corpus.name)} could not be built. {job.error} "
                f"POST /corpora/{corpus.name}/build tries again."
            )
        if job.error or time.monotonic() >= deadline or not _WAITERS.acquire(blocking=False):
            waiting = "It is waiting for a `nextlabel worker`."
            state = f"It is {job.progress:.0%} built." if job.state == "running" else waiting
            raise Unavailable(f"Corpus {quoted(corpus.name)} is not ready. {job.error or state}")
        time.sleep(0.1)
        _WAITERS.release()
    return build


def ensure(service: Service, corpus: Corpus, *, retry: bool = False) -> JobState:
    """Start a build if one is needed, and say how it stands. A small corpus is always ready."""
    if _is_small(service, corpus):
        return DONE
    try:
        if _is_stored(service, corpus):
            return DONE
        return service.jobs.request(corpus, f"{__name__}.{run_job.__name__}", retry=retry)
    except connection.Failure:  # the next read asks again: a write must not fail for this
        return JobState("queued", error="The cache's Redis is down or full.")


def run_job(name: str, uid: str) -> None:
    """What a worker runs. It builds the latest revision, so later jobs may find nothing to do."""
    service = Service.connect(Settings.read())
    try:
        _publish(service, name, uid)
    except Exception as error:
        log.exception("The build failed.", extra={"corpus": name})
        why = str(error) if isinstance(error, Problem) else f"It raised {type(error).__name__}."
        service.jobs.explain(why)
        raise Problem(why) from None  # RQ logs and stores the message, and others may quote a text


def _publish(service: Service, name: str, uid: str) -> None:
    while True:
        try:
            corpus = service.truth.find(name)
            if not corpus or corpus.uid != uid or _is_stored(service, corpus):
                return
            _obtain(service, corpus)
            if (now := service.truth.find(name)) is None or now.uid != uid:
                service.derived.forget(corpus, Build, vectors.Embedded)
            elif not _is_stored(service, corpus):
                raise Full("Redis has no room for the index: raise the cache's maxmemory.")
            return
        except connection.Outage:
            time.sleep(1)
            service = Service.connect(service.settings)  # and forget a build that was not stored


def _is_small(service: Service, corpus: Corpus) -> bool:
    size = corpus.characters + _DOCUMENT_COST * corpus.documents
    return size <= service.settings.background_size and not (corpus.embeddings and size)


def _is_stored(service: Service, corpus: Corpus) -> bool:
    stamp = service.derived.stamp(Slot(corpus, Build))
    return stamp is not None and stamp.serves("", corpus.revision)


def _obtain(service: Service, corpus: Corpus) -> Build:
    slot = Slot(corpus, Build)
    return service.derived.get(slot, "", corpus.revision, lambda: _build(service, corpus))


def _build(service: Service, corpus: Corpus) -> tuple[int, Build]:
    serials = service.truth.states(corpus).serials(State.PRESENT).tolist()
    step = max(1, min(connection.CHUNK, _TEXT_READ * len(serials) // (1 + corpus.characters)))
    embedding = 0.9 * bool(corpus.embeddings)  # its share of the work; reading is half of the rest

    def report(progress: float) -> None:
        service.jobs.report(corpus, round(progress, 2))

    def texts() -> Iterator[str]:
        for start in range(0, len(serials), step):
            report(embedding + (1 - embedding) / 2 * start / len(serials))
            found = service.truth.documents(corpus, some := serials[start : start + step])
            # One that has just been deleted keeps a blank row, which is never offered.
            yield from (found[serial].text if serial in found else "" for serial in some)

    try:
        own = vectors.of_corpus(service, corpus, serials, lambda done: report(embedding * done))
        index = Index.build(texts(), recipe(corpus), own)
    finally:
        service.jobs.report(corpus, None)
    rows = np.array(serials, np.int64)
    contents = rows.tobytes() + index.digests.tobytes() + str(corpus.revision).encode()
    return corpus.revision, Build(index, rows, hashlib.sha256(contents).hexdigest()[:16])
