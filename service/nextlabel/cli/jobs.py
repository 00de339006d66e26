"""The job worker that `nextlabel serve` starts."""

from nextlabel import logs
from nextlabel.cli.supervisor import calm_collector, follow_parent
from nextlabel.loop import builds  # noqa: F401 (loaded once, before each job's process is forked)
from nextlabel.loop.service import Service
from nextlabel.settings import Settings

if __name__ == "__main__":
    follow_parent()
    logs.configure(Settings.read())
    calm_collector()
    Service.connect(Settings.read()).jobs.work()
