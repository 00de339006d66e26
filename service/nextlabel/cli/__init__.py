"""The `nextlabel` command.

Together, the commands take seconds to import. So this module imports little more than click until
one of them is run, and `--help` answers at once.
"""

from importlib import import_module
from typing import Any, NamedTuple

import click

from nextlabel import __version__


class _Entry(NamedTuple):
    module: str
    summary: str  # the first sentence of the command's own help


_COMMANDS = {
    "serve": _Entry(
        "serve",
        "Run the service and a job worker, with its own Redis unless NEXTLABEL_REDIS_URL is set.",
    ),
    "connect": _Entry(
        "connect",
        "Send the best documents to a labelling tool or a language model, and bring answers back.",
    ),
    "worker": _Entry("worker", "Run background builds, one at a time."),
    "keys": _Entry("keys", "Manage API keys."),
    "simulate": _Entry(
        "simulate.command",
        "Replay a labelled FILE from no labels, and report the labels that each strategy saves.",
    ),
    "backup": _Entry(
        "backup", "Save corpora, by default all, each to a file NAME.backup.jsonl.gz."
    ),
    "restore": _Entry("backup", "Make corpora from backup files."),
    "repair": _Entry("repair", "Go on with what can be read of a damaged data folder."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        entry = _COMMANDS.get(cmd_name)
        return getattr(import_module(f"{__name__}.{entry.module}"), cmd_name) if entry else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        """End with a message rather than a traceback where the user can put things right."""
        from nextlabel.errors import Problem
        from nextlabel.store import connection

        try:
            return super().invoke(ctx)
        except (Problem, OSError) as problem:
            raise click.ClickException(str(problem)) from None
        except connection.Outage as failure:
            raise click.ClickException(f"Redis did not answer: {failure}") from None
        except connection.Failure as failure:
            raise click.ClickException(str(connection.explain(failure))) from None


@click.group(cls=_Commands)
@click.version_option(__version__)
def main() -> None:
    """Tell labelling tools which texts to label next."""
    from nextlabel import logs
    from nextlabel.settings import Settings

    logs.configure(Settings.read())
