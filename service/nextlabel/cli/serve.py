"""`nextlabel serve`: everything on one machine."""

import logging
import socket
from tempfile import TemporaryDirectory
from typing import Any

import click

from nextlabel.api.guard import is_loopback
from nextlabel.cli.processes import encoder_check, storage
from nextlabel.cli.processes.supervisor import Child, Supervisor
from nextlabel.errors import CannotStart
from nextlabel.loop import access
from nextlabel.loop.corpus import example
from nextlabel.loop.service import Service
from nextlabel.settings import Settings

log = logging.getLogger(__name__)

_DEMO = (
    "The demo's corpus, `example`, is made up. Its reviews are model-written and model-labelled, "
    "and its annotators and teacher are simulated."
)


@click.command()
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), help="0 takes any.  [default: 8000]")
@storage.data_dir_option
@click.option("--demo", is_flag=True, help="Register `example`, a made-up project to look at.")
@click.option(
    "--encoder",
    "default_encoder",
    metavar="english|multilingual|MODEL",
    help="Give new corpora this encoder, unless they ask for another or for none.",
)
def serve(demo: bool, **flags: Any) -> None:
    """Run the service and a job worker, with its own Redis unless NEXTLABEL_REDIS_URL is set."""
    with Supervisor() as supervisor:
        supervisor.stop_on_signals()
        settings = Settings.read(**flags)
        if settings.default_encoder:
            log.info("Loading %s. The first time, it is downloaded.", settings.default_encoder)
            encoder_check.run(settings)
        settings = storage.provide(settings, supervisor)
        service = Service.connect(settings)
        service.check()
        listener = supervisor.enter_context(_listen(service))
        if demo:
            example.register(service)
            log.info(_DEMO)

        environ = settings.as_environ()
        for _ in range(settings.job_workers):
            supervisor.run(Child("nextlabel.cli.processes.jobs", environ))
        counters = supervisor.enter_context(TemporaryDirectory(prefix="nextlabel-metrics-"))
        environ["PROMETHEUS_MULTIPROC_DIR"] = counters
        supervisor.run(Child("nextlabel.cli.processes.web", environ, listener))

        host, port = listener.getsockname()[:2]
        address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        log.info(
            "Serving on %s. Open that for the status page, or /docs for the API. Ctrl-C stops it.",
            address,
        )
        supervisor.watch()


def _listen(service: Service) -> socket.socket:
    """Bound here rather than by gunicorn, so that the address outlasts gunicorn's restarts."""
    host, port = service.settings.host, service.settings.port
    if not is_loopback(host) and access.is_keyless(service):
        raise CannotStart(
            f"With no API key, anyone who could reach {host!r} could read and erase the corpora. "
            "Set NEXTLABEL_ADMIN_KEY, or run `nextlabel keys create` first."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise CannotStart(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None
