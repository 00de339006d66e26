"""What every use case works with."""

from dataclasses import dataclass
from typing import Self

from nextlabel.errors import CannotStart
from nextlabel.settings import MB, Settings
from nextlabel.store.connection import connect
from nextlabel.store.derived import Derived
from nextlabel.store.truth import Truth


@dataclass(frozen=True)
class Service:
    settings: Settings
    truth: Truth
    derived: Derived

    @classmethod
    def connect(cls, settings: Settings) -> Self:
        if not settings.redis_url:
            raise CannotStart(
                "Set NEXTLABEL_REDIS_URL, or use `nextlabel serve`, which needs none."
            )
        truth = connect(settings.redis_url, settings.redis_timeout)
        cache = connect(settings.cache_url or settings.redis_url, settings.redis_timeout)
        return cls(settings, Truth(truth), Derived(cache, settings.memory_cache_mb * MB))

    def ping(self) -> None:
        self.truth.ping()
        self.derived.ping()
