"""What every use case works with."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from nextlabel.errors import CannotStart
from nextlabel.loop.process_cache import ProcessCache
from nextlabel.settings import MB, Settings
from nextlabel.store.cache.derived import Derived
from nextlabel.store.cache.jobs import Jobs
from nextlabel.store.cache.vectors import VectorCache
from nextlabel.store.connection import Failure, connect
from nextlabel.store.history import History
from nextlabel.store.keyring import Keyring
from nextlabel.store.leases import Leases
from nextlabel.store.primary import Primary
from nextlabel.store.truth import Truth

if TYPE_CHECKING:
    from nextlabel.cluster import Cluster

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Service:
    settings: Settings
    truth: Truth
    leases: Leases
    derived: Derived
    vectors: VectorCache
    jobs: Jobs
    keyring: Keyring
    cluster: "Cluster | None"
    replies: ProcessCache  # the latest, for callers who poll
    kept: ProcessCache  # what makes the next request quick

    @classmethod
    def connect(cls, settings: Settings) -> Self:
        if not settings.redis_url:
            raise CannotStart(
                "Set NEXTLABEL_REDIS_URL, or use `nextlabel serve`, which needs none."
            )
        if settings.redis_dir and not Path(settings.redis_dir).is_dir():
            raise CannotStart(
                f"NEXTLABEL_REDIS_DIR is {settings.redis_dir}, which is not a folder."
            )
        cache_url = settings.cache_url or settings.redis_url
        truth, cache = (connect(u, settings.redis_timeout) for u in (settings.redis_url, cache_url))
        counts = connect(cache_url, timeout=0.5)  # a label should not wait long to be counted
        primary = Primary(
            truth,
            replicas=settings.redis_replicas,
            patience=settings.redis_timeout / 2,
            folder=settings.redis_dir,
        )
        history = History(truth)
        derived = Derived(cache, history, settings.memory_cache_mb * MB)
        vectors = VectorCache(cache, history)
        keyring = Keyring(primary, counts)
        stores = Truth(primary), Leases(primary), derived, vectors, Jobs(cache), keyring
        replies, kept = ProcessCache(10 * MB), ProcessCache(200 * MB)
        return cls(settings, *stores, _cluster(settings), replies, kept)

    def ping(self) -> None:
        """Only the main Redis: without the cache, labels can still be taken."""
        self.truth.ping()

    def check(self) -> None:
        """At a command's start: refuse data of a newer format, and warn of what is unsafe."""
        self.truth.corpora()
        self.keyring.all()
        try:
            self.derived.ping()
        except Failure:
            log.warning("The cache's Redis does not answer: nothing can be selected until it does.")
        for risk in self.truth.risks():
            log.warning(risk)
        if self.settings.admin_key and len(self.settings.admin_key) < 20:
            log.warning("NEXTLABEL_ADMIN_KEY is easy to guess. Try `openssl rand -hex 32`.")


def _cluster(settings: Settings) -> "Cluster | None":
    if not settings.dask_scheduler:
        return None
    try:
        from nextlabel.cluster import Cluster
    except ImportError:
        raise CannotStart("NEXTLABEL_DASK_SCHEDULER needs nextlabel's `cluster` extra.") from None
    return Cluster(settings.dask_scheduler)
