"""`nextlabel connect llm`: a bridge that makes a language model a teacher of a corpus."""

import os
import re
import signal
from contextlib import closing
from pathlib import Path
from typing import Any

import click
import msgspec
from click.core import ParameterSource

from nextlabel.cli.connect.options import (
    key_option,
    q_option,
    service_option,
    where_option,
    with_filter,
)
from nextlabel.errors import CannotStart, quoted
from nextlabel.loop.teachers import roster
from nextlabel.platforms import corpus
from nextlabel.platforms.llm.bridge import Bridge
from nextlabel.platforms.llm.chat import ChatServer
from nextlabel.platforms.llm.journal import Journal
from nextlabel.platforms.llm.options import Options
from nextlabel.platforms.llm.preparation import dry_run_lines, find_corpus
from nextlabel.settings import Settings
from nextlabel.store.records import check_name

_USUAL_KEY_VARIABLE = "OPENAI_API_KEY"


def _parameters(ctx: click.Context, param: click.Parameter, pairs: list[str]) -> dict[str, Any]:
    found = {}
    for pair in pairs:
        name, _, value = (part.strip() for part in pair.partition("="))
        if not (name and value):
            raise click.BadParameter(f"{quoted(pair)} is not NAME=VALUE, as in seed=1.")
        if name in ("model", "messages", "stream"):
            raise click.BadParameter(f"The bridge sets {quoted(name)} itself.")
        try:
            found[name] = msgspec.json.decode(value)
        except msgspec.DecodeError:
            if value.startswith(("{", "[")):
                raise click.BadParameter(f"The value of {quoted(name)} is not JSON.") from None
            found[name] = value
    return found


@click.command()
@click.option("--url", required=True, help="The chat server's address. It usually ends in /v1.")
@click.option("--model", required=True, help="The server's name for the model.")
@click.option("--corpus", required=True, help="The corpus to answer for.")
@click.option("--teacher", help="By default, the model's name.")
@where_option
@q_option
@click.option(
    "--budget",
    type=click.IntRange(0),
    help="The most replies to pay for, earlier runs included. By default there is no limit.",
)
@click.option("--once", is_flag=True, help="End when all is answered, and wait for no more.")
@click.option(
    "--instructions",
    default="",
    show_default=False,
    help="More for the prompt, such as what the texts are.",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1, 256),
    default=Options.concurrency,
    help="Requests at a time.",
)
@click.option(
    "--max-characters",
    type=click.IntRange(1),
    default=Options.max_characters,
    help="A longer text is not sent.",
)
@click.option(
    "--parameter",
    "parameters",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_parameters,
    help="A field for each request, as in reasoning_effort=none. The value null removes one.",
)
@click.option(
    "--key-variable",
    metavar="NAME",
    help=f"The environment variable with the chat server's key. By default {_USUAL_KEY_VARIABLE}.",
)
@click.option("--retry-unusable", is_flag=True, help="Ask again where a reply was no answer.")
@click.option("--dry-run", is_flag=True, help="Show the prompt, call no model, and end.")
@service_option
@key_option
def llm(
    url: str,
    key_variable: str | None,
    service: str,
    key: str | None,
    teacher: str | None,
    dry_run: bool,
    **flags: Any,
) -> None:
    """Have a language model answer for a corpus. The texts are sent to --url."""
    _check_is_ours(key)
    options = Options(teacher=teacher or _teacher_name(flags["model"]), **with_filter(flags))
    check_name(options.corpus)
    roster.check_name(options.teacher)
    server = ChatServer(url, _provider_key(key_variable))
    found = find_corpus(corpus.service(service, key), options, waits=not (dry_run or options.once))
    if dry_run:
        click.echo("\n".join(dry_run_lines(found, server, options)))
        return
    folder = Path(Settings.read().data_dir).expanduser() / "llm"
    with closing(Journal(folder, found, options.teacher)) as journal:
        bridge = Bridge(found, server, journal, options)
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, lambda number, _: _stop(bridge, number))
        try:
            bridge.run()
        finally:
            click.echo(bridge.tally.summary())


def _stop(bridge: Bridge, number: int) -> None:
    bridge.stop()
    signal.signal(number, signal.SIG_DFL)  # a second signal ends it at once


def _teacher_name(model: str) -> str:
    """The model's name, unless it has what a teacher's cannot, as a file's path may."""
    if re.fullmatch(roster.NAME, model):
        return model
    return "-".join(re.findall(r"[A-Za-z0-9._]+", model)).strip("._-") or "llm"


def _provider_key(variable: str | None) -> str:
    key = os.environ.get(variable or _USUAL_KEY_VARIABLE, "").strip()
    if variable and not key:
        # It is not named, in case the key itself was put there.
        raise CannotStart("The environment variable that --key-variable names is not set.")
    return key


def _check_is_ours(key: str | None) -> None:
    """A provider's key that is given to --key by mistake must not reach nextlabel."""
    source = click.get_current_context().get_parameter_source("key")
    if key and key.startswith("sk-") and source is ParameterSource.COMMANDLINE:
        raise CannotStart(
            f"--key is for nextlabel's own key. Put the chat server's in {_USUAL_KEY_VARIABLE}."
        )
