"""`nextlabel serve`: everything on one machine."""

import logging
import socket
from contextlib import ExitStack
from typing import Any

import click
import msgspec

from nextlabel.cli import storage
from nextlabel.cli.supervisor import Child, Supervisor
from nextlabel.errors import CannotStart
from nextlabel.loop import example
from nextlabel.loop.service import Service
from nextlabel.settings import Settings

log = logging.getLogger(__name__)


@click.command()
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), help="0 takes any.  [default: 8000]")
@click.option("--data-dir", help="Where the data is kept, unless NEXTLABEL_REDIS_URL is set.")
@click.option("--demo", is_flag=True, help="Register a small made-up corpus named `example`.")
def serve(demo: bool, **flags: Any) -> None:
    """Run the service, with a Redis server of its own unless NEXTLABEL_REDIS_URL is set."""
    given = {name: value for name, value in flags.items() if value is not None}
    settings = msgspec.structs.replace(Settings.read(), **given)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(settings.host, settings.port))
        supervisor = stack.enter_context(Supervisor())
        settings = storage.provide(settings, supervisor)
        service = Service.connect(settings)
        service.ping()
        if demo:
            example.register(service)
        supervisor.run(Child("nextlabel.cli.web", settings, listener))
        host, port = listener.getsockname()[:2]
        address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        log.info("Serving on %s. The API is described at /docs; Ctrl-C stops it.", address)
        supervisor.watch()


def _listen(host: str, port: int) -> socket.socket:
    """Bound here rather than by gunicorn, so that a busy port is the first thing reported."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise CannotStart(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None
