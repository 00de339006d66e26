"""How every bridge is told where nextlabel is, and which documents to work on."""

from typing import Any

import click

from nextlabel.loop.finding import query
from nextlabel.platforms.corpus import Filter

service_option = click.option(
    "--service",
    default="http://127.0.0.1:8000",
    envvar="NEXTLABEL_URL",
    show_envvar=True,
    help="nextlabel's address.",
)
key_option = click.option(
    "--key",
    envvar=["NEXTLABEL_KEY", "NEXTLABEL_ADMIN_KEY"],
    show_envvar=True,
    help="An API key of nextlabel's.",
)
where_option = click.option(
    "--where",
    multiple=True,
    metavar="CONDITION",
    help="Only documents whose `meta` meets this, as in channel=chat. It can be repeated.",
)
q_option = click.option("--q", metavar="WORDS", help="Only documents that have these words.")


def with_filter(flags: dict[str, Any]) -> dict[str, Any]:
    """With one `Filter` in place of both flags. A slip in them shows before anything is changed."""
    rest = dict(flags)
    wanted = Filter(rest.pop("where"), rest.pop("q"))
    query.Filter.parse(wanted.where, wanted.q or "")
    return rest | {"wanted": wanted}
