"""The gunicorn process that `nextlabel serve` starts, on a socket that it inherits."""

import resource
import socket
import sys
import threading
from typing import Any

import msgspec
from flask import Flask
from gunicorn import glogging, util
from gunicorn.app.base import BaseApplication

from nextlabel import logs
from nextlabel.api import create_app, problems
from nextlabel.cli.processes.connections import Worker
from nextlabel.cli.processes.supervisor import GRACE, follow_parent, freeze_imports
from nextlabel.settings import Settings

_OPEN_FILES = 4096  # for a worker's clients, its connections to Redis, and those being closed
# Seconds for which a thread keeps the interpreter. After each read or write, a quick request waits
# for a turn of every busy one, and Python's own turns are five times as long.
_TURN = 0.001
_close_gracefully = util.close_graceful


class _Logger(glogging.Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        """gunicorn's messages go the way of all others."""
        self.error_log.propagate = True


class Web(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, descriptor: int) -> None:
        self.settings = settings
        self._options: dict[str, Any] = {
            "bind": f"fd://{descriptor}",
            "workers": settings.workers,
            "worker_class": Worker,
            # Started as needed. They outnumber the places in the API's lanes, so that slow
            # requests never leave a health check without one.
            "threads": 500,
            "worker_connections": 1000,
            "preload_app": True,
            "timeout": 120,  # of a worker's silence, not of a request
            "graceful_timeout": GRACE,
            "keepalive": 75,  # longer than a load balancer's usual minute
            "limit_request_line": 8190,
            "control_socket_disable": True,
            "logger_class": _Logger,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        app = create_app(self.settings)
        freeze_imports()
        return app


def _write_problem(client: socket.socket, status: int, reason: str, message: str) -> None:
    """gunicorn answers a request that it cannot parse by itself, and would do so in HTML."""
    body = msgspec.json.encode(
        problems.details(problems.of_status(status, ascii(message or reason)[1:-1]))
    )
    head = (
        f"HTTP/1.1 {status} {reason}\r\nConnection: close\r\n"
        f"Content-Type: {problems.MEDIA_TYPE}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    util.write_nonblock(client, head.encode() + body)


def _close_in_background(client: socket.socket) -> None:
    """gunicorn would stop its main loop for two seconds while a stalled client hangs up."""
    threading.Thread(target=_close_gracefully, args=[client], daemon=True).start()


def _allow_open_files() -> None:
    """The usual limit is 1,024 or less, and a worker that reaches it exits."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    most = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 <= soft < most:
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


if __name__ == "__main__":
    follow_parent()
    _allow_open_files()
    sys.setswitchinterval(_TURN)
    logs.configure(Settings.read())
    # gunicorn has no hook for either: see tests/test_private_parts.py.
    util.write_error = _write_problem
    util.close_graceful = _close_in_background
    Web(Settings.read(), int(sys.argv[1])).run()
