"""A private Redis protocol server, run as a child process and reached over a unix socket."""

import fcntl
import logging
import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

import msgspec

from nextlabel.errors import CannotStart
from nextlabel.store import engine
from nextlabel.store.connection import Client, Failure, connect

log = logging.getLogger(__name__)

_LONGEST_SOCKET = 100  # bytes
_DURABLE = ["--appendonly", "yes", "--appendfsync", "always"]
_VOLATILE = ["--appendonly", "no"]


def try_lock(path: Path) -> IO[str] | None:
    """An open file that holds the lock until it is closed, or None if the lock is taken."""
    file = path.open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


class Server:
    """Two servers will share a folder without complaint, so each holds a lock on its own."""

    def __init__(self, folder: Path, *, durable: bool) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = folder.resolve()
        self._durable = durable
        self._socket = _socket_folder(self._folder) / "socket"
        self._child: subprocess.Popen[bytes] | None = None
        self.url = f"unix://{quote(str(self._socket))}"

    def __str__(self) -> str:
        return f"The server in {self._folder}"

    @property
    def pid(self) -> int:
        return int((self._folder / "pid").read_text())

    def client(self) -> Client:
        return connect(self.url, timeout=5)

    def is_running(self) -> bool:
        if self._child:
            self._child.poll()
        if lock := try_lock(self._folder / "lock"):
            lock.close()
        return lock is None

    def start(self) -> None:
        """Start the server, or adopt one whose parent was killed, and wait until it answers."""
        is_ours = False
        with self.client() as client:
            while self.is_running() or not is_ours:  # loading the data takes as long as it takes
                if not is_ours and (lock := try_lock(self._folder / "lock")):
                    with lock:
                        self._spawn(lock)
                    is_ours = True
                with suppress(Failure):
                    client.ping()
                    return
                time.sleep(0.02)
        last_words = (self._folder / "log").read_text(errors="replace").splitlines()[-3:]
        raise CannotStart("\n".join([f"{self} stopped:", *last_words]))

    def stop(self) -> None:
        if self.is_running():
            os.kill(self.pid, signal.SIGTERM)
        while self.is_running():
            time.sleep(0.02)
        if self._child:
            self._child.wait()

    def _spawn(self, lock: IO[str]) -> None:
        marker = self._folder / "engine.json"
        known = self._durable and marker.exists()
        writer = msgspec.json.decode(marker.read_bytes(), type=engine.Engine) if known else None
        found = engine.find(writer)
        draft = marker.with_suffix(".new")
        draft.write_bytes(msgspec.json.encode(found))
        draft.replace(marker)
        if self._durable:
            log.info("Keeping the data in %s, with %s %d", self._folder, found.name, found.major)

        options = ["--port", "0", "--unixsocket", str(self._socket), "--unixsocketperm", "600"]
        options += ["--save", "", *(_DURABLE if self._durable else _VOLATILE)]
        with (self._folder / "log").open("w") as output:
            self._child = subprocess.Popen(
                [found.path, *options],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[lock.fileno()],  # the lock lasts exactly as long as the server
                start_new_session=True,  # Ctrl-C must not stop it before the requests have ended
            )
        (self._folder / "pid").write_text(str(self._child.pid))


def _socket_folder(folder: Path) -> Path:
    """`folder`, or where its path is too long for a socket, a short one that it links to."""
    if len(os.fsencode(folder / "socket")) <= _LONGEST_SOCKET:
        return folder
    link = folder / "run"
    if not link.exists():
        link.unlink(missing_ok=True)
        link.symlink_to(tempfile.mkdtemp(prefix="nextlabel-"))
    return link.resolve()
