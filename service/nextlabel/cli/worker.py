"""`nextlabel worker`: runs the background builds."""

import logging
import os

import click

from nextlabel.cli.processes import jobs, storage
from nextlabel.loop.service import Service
from nextlabel.settings import Settings

log = logging.getLogger(__name__)


@click.command()
@storage.data_dir_option
def worker(data_dir: str | None) -> None:
    """Run background builds, one at a time. `serve` runs one such worker; this adds another."""
    settings = storage.of_running_service(Settings.read(data_dir=data_dir))
    os.environ.update(settings.as_environ())  # which is where a job finds them
    service = Service.connect(settings)
    service.check()
    log.info("Waiting for jobs. Ctrl-C stops it.")
    jobs.work(service)
