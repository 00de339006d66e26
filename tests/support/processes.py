"""`nextlabel` commands as real processes."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from tests.support.client import Client

COMMAND = [sys.executable, "-m", "nextlabel"]


def environ(**settings):
    """This process's environment with only these settings, so no test can reach a user's data."""
    clean = {key: value for key, value in os.environ.items() if not key.startswith("NEXTLABEL_")}
    return clean | {f"NEXTLABEL_{key.upper()}": str(value) for key, value in settings.items()}


def run(*arguments, command=COMMAND, **settings):
    line = [*command, *map(str, arguments)]
    return subprocess.run(
        line, env=environ(**settings), capture_output=True, text=True, timeout=120
    )


def eventually(condition, seconds=60):
    """The first true value of `condition`. The limit only stops a test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Serving:
    """`nextlabel serve` on a free port."""

    def __init__(self, log, *arguments, command=COMMAND, **settings):
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*command, "serve", "--port", "0", *map(str, arguments)],
                env=environ(**{"workers": 1} | settings),
                cwd=log.parent,
                stdout=output,
                stderr=output,
            )
        try:
            self.url = eventually(self._address)
        except AssertionError:
            self.stop()
            raise
        self.api = Client.of_url(self.url).using(settings.get("admin_key"))
        self.api.get("/healthz")

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"Serving on (http://\S+:\d+)", self.log.read_text())
        return found and found[1].replace("0.0.0.0", "127.0.0.1")

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def running(self, module):
        """The supervisor's child that runs this module, then its descendants."""
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if f"nextlabel.cli.processes.{module}" in child.cmdline():
                    return list(filter(alive, [child, *child.children(recursive=True)]))
        return []

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)
