"""Finding a real Redis protocol server to run: on PATH, or else installed from conda-forge."""

import asyncio
import fcntl
import logging
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec
from platformdirs import user_cache_path

from nextlabel.errors import CannotStart

log = logging.getLogger(__name__)

OLDEST = 7
_PACKAGE = "valkey-server >=9,<10"


class Engine(msgspec.Struct, frozen=True):
    name: str  # "valkey" or "redis"
    major: int
    path: str

    def reads(self, writer: "Engine") -> bool:
        """Each refuses the other's files, or worse, starts empty; so do older versions."""
        return self.name == writer.name and self.major >= writer.major


def find(writer: Engine | None = None) -> Engine:
    """A server that can read the data of `writer`, the last to write the data folder."""
    for engine in _available(fetch=writer is None or writer.name == "valkey"):
        if engine.major >= OLDEST and (writer is None or engine.reads(writer)):
            return engine
    wanted = f"{writer.name}-server {writer.major}" if writer else f"valkey-server {OLDEST}"
    raise CannotStart(
        f"The data folder needs {wanted} or later, and none is on PATH. Install one, or choose "
        "another folder with --data-dir."
    )


def _available(*, fetch: bool) -> Iterator[Engine]:
    for program in ("valkey-server", "redis-server"):
        if path := shutil.which(program):
            yield _identify(path)
    if fetch:
        yield _identify(str(_fetched()))


def _identify(path: str) -> Engine:
    banner = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
    version = re.search(r"v=(\d+)", banner)
    name = "redis" if banner.startswith("Redis") else "valkey"
    return Engine(name, int(version[1]) if version else 0, path)


def _fetched() -> Path:
    cache = user_cache_path("nextlabel", ensure_exists=True)
    prefix = cache / "valkey"
    with (cache / "valkey.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "complete").exists():
            log.info("No Redis server is on PATH: installing conda-forge's Valkey in %s", prefix)
            command = [sys.executable, "-Pm", __name__, str(prefix)]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                reason = done.stderr.strip().rpartition("\n")[2]
                raise CannotStart(
                    f"Valkey could not be installed from conda-forge ({reason}). Put valkey-server "
                    f"or redis-server {OLDEST}+ on PATH (`apt install redis-server`, `brew install "
                    "valkey`), or set NEXTLABEL_REDIS_URL to a server that you run."
                )
            (prefix / "complete").touch()
    return prefix / "bin" / "valkey-server"


async def _install(prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], [_PACKAGE], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    # A process of its own, ended abruptly: rattler's threads can abort an interpreter as it exits.
    asyncio.run(_install(Path(sys.argv[1])))
    os._exit(0)
