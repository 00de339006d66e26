"""The `nextlabel` command."""

import logging
from typing import Any

import click

from nextlabel import __version__
from nextlabel.cli.serve import serve
from nextlabel.errors import Problem
from nextlabel.store import connection


class _Commands(click.Group):
    """Ends with a message rather than a traceback where the user can put things right."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Problem, PermissionError, NotADirectoryError, FileExistsError) as problem:
            raise click.ClickException(str(problem)) from None
        except connection.Failure as failure:
            raise click.ClickException(f"Redis did not answer: {failure}") from None


@click.group(cls=_Commands, commands=[serve])
@click.version_option(__version__)
def main() -> None:
    """Tell labelling tools which texts to label next."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
