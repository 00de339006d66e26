"""When an index is built: on demand if that is quick, and otherwise in the background."""

import logging
import threading
import time
from dataclasses import replace

from nextlabel.encoders import EncoderError
from nextlabel.errors import (
    BuildFailed,
    ClusterDown,
    Full,
    NotReady,
    Problem,
    ShardFailed,
    quoted,
)
from nextlabel.loop.indexing import backlog, layers, pinning
from nextlabel.loop.indexing.layers import Build
from nextlabel.loop.service import Service
from nextlabel.settings import Settings
from nextlabel.store import connection
from nextlabel.store.cache.jobs import JobState
from nextlabel.store.records import Corpus

log = logging.getLogger(__name__)

_WAITERS = threading.Semaphore(8)  # so that requests for unbuilt corpora cannot crowd out labels
DONE = JobState("done", 1)


def current(service: Service, corpus: Corpus) -> Build:
    """The build of these very documents or, while that is being made, the one before."""
    deadline = time.monotonic() + service.settings.build_wait
    while not (build := layers.find_current(service, corpus)):
        if layers.is_quick(service, corpus) and not _lacks_vectors(service, corpus):
            return layers.build_now(service, corpus)
        job = ensure(service, corpus)
        if build := layers.find_newest(service, corpus):
            break
        if job.state == "failed":
            raise BuildFailed(f"Corpus {quoted(corpus.name)} could not be built. {job.error}")
        if job.error or time.monotonic() >= deadline or not _WAITERS.acquire(blocking=False):
            state = "It is waiting for a `nextlabel worker`."
            if job.state == "running":
                state = f"It is {job.progress:.0%} built."
            raise NotReady(f"Corpus {quoted(corpus.name)} is not ready. {job.error or state}")
        time.sleep(0.1)
        _WAITERS.release()
    return build


def ensure(service: Service, corpus: Corpus, *, retry: bool = False) -> JobState:
    """Start a build if one is needed, and say how it stands. A quick one counts as done."""
    try:
        if layers.is_quick(service, corpus) or layers.is_stored(service, corpus):
            return DONE
        job = service.jobs.request(corpus, f"{__name__}.{run_job.__name__}", retry=retry)
    except connection.Failure:  # the next read asks again: a write must not fail for this
        return JobState("queued", error="The cache's Redis is down or full.")
    except ClusterDown as problem:
        return JobState("queued", error=str(problem))
    if job.state == "failed":
        advice = f"Once the cause has gone, POST /corpora/{corpus.name}/build tries again."
        return replace(job, error=f"{job.error} {advice}")
    return job


def is_stuck(service: Service, corpus: Corpus) -> bool:
    """Whether its build has failed, or needs encoders and is held up."""
    job = ensure(service, corpus)
    return job.state == "failed" or bool(job.error and pinning.needs_encoders(corpus))


def run_job(name: str, uid: str) -> object:
    """What a worker runs. It builds the latest revision, so later jobs may find nothing to do."""
    service = Service.connect(Settings.read())
    try:
        return _publish(service, name, uid)
    except Exception as error:
        log.exception("The build failed.", extra={"corpus": name})
        why = str(error) if isinstance(error, Problem) else f"It raised {type(error).__name__}."
        service.jobs.explain(why)
        raise Problem(why) from None  # RQ logs and stores the message, and others may quote a text


def _lacks_vectors(service: Service, corpus: Corpus) -> bool:
    if not pinning.needs_encoders(corpus):
        return False
    return not backlog.is_empty(service, corpus, layers.first_unbuilt(service, corpus))


def _publish(service: Service, name: str, uid: str) -> object:
    failures = 0
    while True:
        try:
            corpus = service.truth.find(name)
            if not corpus or corpus.uid != uid or layers.is_stored(service, corpus):
                return None
            backlog.embed_all(service, corpus, layers.first_unbuilt(service, corpus))
            layers.build_now(service, corpus)
            if (now := service.truth.find(name)) is None or now.uid != uid:
                layers.forget(service, corpus)
            elif not layers.is_stored(service, corpus):
                raise Full("Redis has no room for the index: raise the cache's maxmemory.")
            return None
        except backlog.Superseded:
            assert corpus
            service.jobs.report(corpus, None)
        except backlog.TurnOver:
            return _postpone(service, name)
        except EncoderError as error:
            if not error.is_transient:
                raise
            log.warning("%s Trying again.", error, extra={"corpus": name})
            again = _postpone(service, name, f"{error} The build keeps trying.")
            time.sleep(2)
            return again
        except ClusterDown as problem:
            log.warning("%s Trying again.", problem)
            time.sleep(2)
        except ShardFailed:
            failures += 1
            if failures > 1:  # the first may have been an outage of Redis
                raise
        except connection.Outage:
            time.sleep(1)
            # This forgets a build that was not stored.
            service = replace(Service.connect(service.settings), cluster=service.cluster)


def _postpone(service: Service, name: str, obstacle: str | None = None) -> object:
    """Let other corpora have the worker meanwhile."""
    if not (corpus := service.truth.find(name)):
        return None
    ensure(service, corpus)  # it may have a later revision than this job's
    return service.jobs.postpone(corpus, obstacle)
