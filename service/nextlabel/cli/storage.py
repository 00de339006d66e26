"""The Redis servers that a command runs for itself when it is given none."""

from pathlib import Path

import msgspec

from nextlabel.cli.supervisor import Supervisor
from nextlabel.errors import CannotStart
from nextlabel.settings import Settings
from nextlabel.store.embedded import Server, try_lock


def provide(settings: Settings, supervisor: Supervisor) -> Settings:
    """Settings that name a Redis server: the operator's, or one that `supervisor` now runs."""
    if settings.redis_url:
        return settings
    folder = Path(settings.data_dir).expanduser()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (lock := try_lock(folder / "lock")):
        raise CannotStart(
            f"Another nextlabel is using {folder}. Stop it, or choose another --data-dir. "
            "To run several on the same data, give them all one NEXTLABEL_REDIS_URL."
        )
    supervisor.enter_context(lock)
    truth = supervisor.run(Server(folder / "truth", durable=True))
    cache_url = settings.cache_url or supervisor.run(Server(folder / "cache", durable=False)).url
    return msgspec.structs.replace(settings, redis_url=truth.url, cache_url=cache_url)
