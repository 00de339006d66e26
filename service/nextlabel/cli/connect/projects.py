"""The bridges between a corpus and a project on a labelling platform."""

import signal
import sys
from collections.abc import Callable
from typing import Any

import click

from nextlabel.cli.connect.options import (
    key_option,
    q_option,
    service_option,
    where_option,
    with_filter,
)
from nextlabel.errors import listed, quoted
from nextlabel.learning.selection.strategies import DEFAULT, STRATEGIES
from nextlabel.loop.teachers import roster
from nextlabel.platforms import corpus
from nextlabel.platforms.bridge import Bridge
from nextlabel.platforms.doccano import Doccano
from nextlabel.platforms.label_studio import LabelStudio
from nextlabel.platforms.mirror import MOST_RETRACTED
from nextlabel.platforms.options import Options
from nextlabel.platforms.platform import Platform
from nextlabel.platforms.removal import Removal
from nextlabel.store.records import check_name

_UNCHANGED = "This was a dry run. Nothing has been changed."


class _ProjectNumber(click.IntRange):
    name = "integer"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return super().convert(value, param, ctx)
        except click.BadParameter:
            advice = "Give the number in the project's address, such as 3 for /projects/3."
            self.fail(f"{quoted(str(value))} is not a project's number. {advice}", param, ctx)


def _class_map(ctx: click.Context, param: click.Parameter, pairs: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in pairs:
        choice, _, name = (part.strip() for part in pair.rpartition("="))
        if not (choice and name):
            raise click.BadParameter(f"{quoted(pair)} is not CHOICE=CLASS, as in Junk=spam.")
        if found.setdefault(choice, name) != name:
            raise click.BadParameter(f"The choice {quoted(choice)} is given two classes.")
    return found


_SHARED = [
    click.option("--url", required=True, help="The platform's address."),
    click.option("--project", required=True, type=_ProjectNumber(1), help="The project's number."),
    click.option("--corpus", help="The corpus to join, if it is not evident. It is remembered."),
    click.option(
        "--map",
        "class_map",
        multiple=True,
        metavar="CHOICE=CLASS",
        callback=_class_map,
        help="The class of a choice that has another name. It is remembered.",
    ),
    click.option("--add-classes", is_flag=True, help="Take unmatched choices as new classes."),
    click.option("--force", is_flag=True, help="Join a project and corpus that look mismatched."),
    click.option("--dry-run", is_flag=True, help="Say what would change, and end."),
    click.option("--remove", is_flag=True, help="Take away what a bridge has added, and end."),
    service_option,
    key_option,
    click.option(
        "--queue",
        type=click.IntRange(4, 500),
        default=Options.queue,
        help="Tasks in a queue. It is refilled when half are left.",
    ),
    click.option(
        "--strategy",
        type=click.Choice(list(STRATEGIES)),
        default=DEFAULT,
        metavar="NAME",
        help="How documents are chosen.",
    ),
    click.option("--target", help="The class that the strategy `relevant` seeks."),
    where_option,
    q_option,
    click.option(
        "--interval", type=click.FloatRange(0.1), default=2.0, help="Seconds between polls."
    ),
    click.option("--once", is_flag=True, help="Poll and refill once, and end."),
    click.option(
        "--allow-mass-retraction",
        is_flag=True,
        help=f"Follow a deletion of over {MOST_RETRACTED} annotations.",
    ),
]


def _shared(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SHARED):
        command = option(command)
    return command


@click.command("label-studio")
@_shared
@click.option(
    "--token",
    required=True,
    envvar="LABEL_STUDIO_API_KEY",
    show_envvar=True,
    help="A personal access token, or a legacy token.",
)
@click.option("--control", help="The name of the <Choices> to learn, if there are several.")
@click.option("--suggest", is_flag=True, help="Fill in the model's label.")
@click.option("--teacher", help="Take the project's pre-annotations as this teacher's answers.")
@click.option("--model-version", help="Whose pre-annotations, if there are several models'.")
def label_studio(url: str, project: int, token: str, control: str | None, **options: Any) -> None:
    """Bridge to a Label Studio project, empty or with tasks of its own."""
    _run(LabelStudio(url, project, token, control), **options)


@click.command()
@_shared
@click.option(
    "--username",
    required=True,
    envvar="DOCCANO_USERNAME",
    show_envvar=True,
    help="The name of an admin of the project.",
)
@click.option(
    "--password", prompt=True, hide_input=True, envvar="DOCCANO_PASSWORD", show_envvar=True
)
def doccano(url: str, project: int, username: str, password: str, **options: Any) -> None:
    """Bridge to a doccano project, empty or with examples of its own."""
    _run(Doccano(url, project, username, password), **options)


def _run(
    platform: Platform,
    service: str,
    key: str | None,
    interval: float,
    once: bool,
    dry_run: bool,
    remove: bool,
    **flags: Any,
) -> None:
    options = Options(**with_filter(flags))
    if options.corpus:
        check_name(options.corpus)
    if options.teacher is not None:
        roster.check_name(options.teacher)
    elif options.model_version:
        raise click.UsageError("--model-version needs --teacher.")
    api = corpus.service(service, key)
    if remove:
        _remove(Removal(platform, api, options), dry_run=dry_run)
        return
    bridge = Bridge(platform, api, options)
    if dry_run:
        bridge.dry_run(click.echo)
        click.echo(_UNCHANGED)
    elif once:
        bridge.step()
    else:
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, lambda *_: sys.exit(0))
        bridge.run(interval)


def _remove(removal: Removal, *, dry_run: bool) -> None:
    click.echo("\n".join(removal.statement()))
    removal.check()
    if dry_run:
        click.echo(_UNCHANGED)
        return
    if classes := removal.carry_out():
        click.echo(f"Classes that stay, as each is in use or is the last: {listed(classes)}.")
    click.echo("Removed.")
