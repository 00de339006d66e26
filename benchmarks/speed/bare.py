"""A Flask route that does one Redis read, on the same kind of server as nextlabel's."""

import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import redis
from flask import Flask


def create_app(url: str) -> Flask:
    app = Flask(__name__)
    client = redis.Redis.from_url(url, protocol=2)
    app.add_url_rule("/", "read", lambda: {"version": int(client.get("nextlabel:{c}:version"))})
    return app


@contextmanager
def serving(redis_url: str) -> Iterator[str]:
    """Its address."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        options = f"--bind=fd://{listener.fileno()}", "--threads=4", "--no-control-socket"
        server = subprocess.Popen(
            [sys.executable, "-m", "gunicorn", *options, f"{__name__}:create_app({redis_url!r})"],
            pass_fds=[listener.fileno()],
            stderr=subprocess.DEVNULL,
        )
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.terminate()
            server.wait()
