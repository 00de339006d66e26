"""The `nextlabel` command."""

from typing import Any

import click

from nextlabel import __version__, logs
from nextlabel.cli.backup import backup, restore
from nextlabel.cli.connect import connect
from nextlabel.cli.keys import keys
from nextlabel.cli.serve import serve
from nextlabel.cli.simulate import simulate
from nextlabel.cli.worker import worker
from nextlabel.errors import Problem
from nextlabel.settings import Settings
from nextlabel.store import connection


class _Commands(click.Group):
    """Ends with a message rather than a traceback where the user can put things right."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Problem, OSError) as problem:
            raise click.ClickException(str(problem)) from None
        except connection.Outage as failure:
            raise click.ClickException(f"Redis did not answer: {failure}") from None
        except connection.Failure as failure:
            raise click.ClickException(str(connection.explain(failure))) from None


@click.group(cls=_Commands, commands=[serve, connect, worker, keys, backup, restore, simulate])
@click.version_option(__version__)
def main() -> None:
    """Tell labelling tools which texts to label next."""
    logs.configure(Settings.read())
