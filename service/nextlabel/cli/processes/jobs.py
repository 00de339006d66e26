"""A job worker's process, as `nextlabel serve` starts it and as `nextlabel worker` becomes it."""

from typing import NoReturn

from nextlabel import logs
from nextlabel.cli.processes.supervisor import follow_parent, freeze_imports
from nextlabel.loop.indexing import builds  # noqa: F401 (loaded once, before each job is forked)
from nextlabel.loop.service import Service
from nextlabel.settings import Settings


def work(service: Service) -> NoReturn:
    freeze_imports()
    service.jobs.work(service.settings.job_silence)


if __name__ == "__main__":
    follow_parent()
    logs.configure(Settings.read())
    work(Service.connect(Settings.read()))
