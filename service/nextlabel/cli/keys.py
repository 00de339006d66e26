"""`nextlabel keys`: managing API keys."""

from datetime import UTC, datetime

import click

from nextlabel.cli.processes import storage
from nextlabel.loop import access
from nextlabel.store.records import check_name


@click.group()
def keys() -> None:
    """Manage API keys. Once any exists, every request needs one."""


@keys.command()
@click.argument("name")
@click.option("--role", type=click.Choice(access.ROLES), required=True)
@click.option("--corpus", "corpora", multiple=True, help="Limit it to this corpus. Repeatable.")
@storage.data_dir_option
def create(name: str, role: str, corpora: tuple[str, ...], data_dir: str | None) -> None:
    """Make a key and print it. NAME is how lists and logs will know it."""
    for each in name, *corpora:
        check_name(each)
    with storage.connected(data_dir) as service:
        click.echo(access.create_key(service, name, role, corpora))
    click.echo("Keep this key now: it is stored only as a hash.", err=True)


@keys.command("list")
@storage.data_dir_option
def list_(data_dir: str | None) -> None:
    """List the keys' names, roles and corpora."""
    with storage.connected(data_dir) as service:
        found = sorted(service.keyring.all().values(), key=lambda key: key.name)
    width = max((len(key.name) for key in found), default=0)
    for key in found:
        made = datetime.fromtimestamp(key.created, UTC)
        corpora = key.corpora or ["(all corpora)"]
        click.echo(f"{key.name:{width}}  {key.role:9}  {made:%Y-%m-%d}  {' '.join(corpora)}")
    if not found:
        click.echo("No keys are stored.", err=True)


@keys.command()
@click.argument("name")
@click.option("--last", is_flag=True, help="Even if that leaves no key, and so no access control.")
@storage.data_dir_option
def revoke(name: str, last: bool, data_dir: str | None) -> None:
    """Remove a key, at once and on every replica."""
    with storage.connected(data_dir) as service:
        access.revoke_key(service, name, even_the_last=last)
