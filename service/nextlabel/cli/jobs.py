"""The job worker that `nextlabel serve` starts."""

from nextlabel import logs
from nextlabel.cli.supervisor import follow_parent
from nextlabel.loop.service import Service
from nextlabel.settings import Settings

if __name__ == "__main__":
    follow_parent()
    logs.configure(Settings.read())
    Service.connect(Settings.read()).jobs.work()
