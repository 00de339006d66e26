"""`nextlabel connect`: a bridge between a corpus and a project on a labelling platform."""

import signal
import sys
from collections.abc import Callable
from typing import Any

import click

from nextlabel.learning.selection.strategies import DEFAULT, STRATEGIES
from nextlabel.platforms import corpus
from nextlabel.platforms.bridge import Bridge, Options
from nextlabel.platforms.doccano import Doccano
from nextlabel.platforms.label_studio import LabelStudio
from nextlabel.platforms.mirror import MOST_RETRACTED
from nextlabel.platforms.platform import Platform
from nextlabel.store.records import check_name

_SHARED = [
    click.option("--url", required=True, help="The platform's address."),
    click.option("--project", required=True, type=click.IntRange(1), help="The project's number."),
    click.option("--corpus", help="If it is not evident."),
    click.option(
        "--service",
        default="http://127.0.0.1:8000",
        envvar="NEXTLABEL_URL",
        show_envvar=True,
        help="nextlabel's address.",
    ),
    click.option(
        "--key",
        envvar=["NEXTLABEL_KEY", "NEXTLABEL_ADMIN_KEY"],
        show_envvar=True,
        help="An API key of nextlabel's.",
    ),
    click.option(
        "--queue",
        type=click.IntRange(4, 500),
        default=Options.queue,
        help="Refilled when it is down to half.",
    ),
    click.option(
        "--strategy", type=click.Choice(list(STRATEGIES)), default=DEFAULT, metavar="NAME"
    ),
    click.option("--target", help="The class that the strategy `relevant` seeks."),
    click.option(
        "--interval", type=click.FloatRange(0.1), default=2.0, help="Seconds between polls."
    ),
    click.option("--once", is_flag=True, help="Take one step, and end."),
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


@click.group(context_settings={"show_default": True})
def connect() -> None:
    """Keep a platform's project supplied with the best documents, and bring the labels back."""


@connect.command("label-studio")
@_shared
@click.option(
    "--token",
    required=True,
    envvar="LABEL_STUDIO_API_KEY",
    show_envvar=True,
    help="Of either kind.",
)
@click.option("--control", help="The name of the <Choices> to learn, if there are several.")
@click.option("--suggest", is_flag=True, help="Fill in the model's label.")
def label_studio(url: str, project: int, token: str, control: str | None, **options: Any) -> None:
    """Bridge to a Label Studio project, empty or with tasks of its own."""
    _run(LabelStudio(url, project, token, control), **options)


@connect.command()
@_shared
@click.option(
    "--username",
    required=True,
    envvar="DOCCANO_USERNAME",
    show_envvar=True,
    help="Of a project admin.",
)
@click.option(
    "--password", prompt=True, hide_input=True, envvar="DOCCANO_PASSWORD", show_envvar=True
)
def doccano(url: str, project: int, username: str, password: str, **options: Any) -> None:
    """Bridge to a doccano project, empty or with examples of its own."""
    _run(Doccano(url, project, username, password), **options)


def _run(
    platform: Platform, service: str, key: str | None, interval: float, once: bool, **options: Any
) -> None:
    if options["corpus"]:
        check_name(options["corpus"])
    bridge = Bridge(platform, corpus.service(service, key), Options(**options))
    if once:
        bridge.step()
        return
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: sys.exit(0))
    bridge.run(interval)
