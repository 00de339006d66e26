"""Describing, changing and deleting corpora."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import msgspec

from nextlabel.encoders import Identity
from nextlabel.errors import (
    AmbiguousCorpus,
    UnknownCorpus,
    listed,
    quoted,
)
from nextlabel.loop import paging
from nextlabel.loop.access import Caller
from nextlabel.loop.classes import goal, rules
from nextlabel.loop.classes.names import polarity
from nextlabel.loop.corpus import configuring
from nextlabel.loop.indexing import backlog, builds, embeddings, layers, pinning, workers
from nextlabel.loop.paging import Page
from nextlabel.loop.service import Service
from nextlabel.store.cache.jobs import JobState
from nextlabel.store.edit import Edit
from nextlabel.store.records import Corpus, State


@dataclass(frozen=True)
class Description:
    name: str
    status: str
    build: JobState
    version: int
    created: datetime
    goal: dict[str, Any]
    preset: str
    settings: Mapping[str, Any]
    classes: list[str]
    aliases: dict[str, str]
    descriptions: dict[str, str]
    open_classes: bool
    multi_label: bool
    rules: list[dict[str, str]]
    embeddings: str | None
    encoders: list[str]
    encoder_details: list[Identity]
    dimensions: int | None
    lexicon: str | None
    polarity: dict[str, str] | None
    round: int
    counts: dict[str, int]


def update(service: Service, name: str, options: Mapping[str, Any]) -> Description:
    """Change the goal, the classes, their descriptions and rules, settings, lexicon or encoders."""
    before = service.truth.corpus(name)
    identities = None
    if (names := pinning.names_asked(service, before.preset, options)) is not None:
        identities = pinning.pin(service, names, pinning.recorded(before))
    elif described := list(filter(None, options.get("descriptions", {}).values())):
        # Now, while a failure can be reported. A fit would do without their vectors.
        embeddings.of_new(service, before, pinning.sources(service, before), described)

    def change(edit: Edit) -> None:
        if identities is not None:
            if edit.corpus.uid != before.uid:
                raise UnknownCorpus(f"Corpus {quoted(name)} has just been deleted.")
            pinning.apply(edit, identities)
        configuring.check_texts(edit.corpus, options)
        configuring.apply(service, edit, options)
        configuring.apply_goal(service, edit, options)
        if options.keys() - {"settings", "descriptions", "rules", "goal", "embeddings", "encoders"}:
            configuring.check_lexicon(edit.corpus)

    corpus, _ = service.truth.edit(name, change)
    if identities:
        backlog.embed_if_few(service, corpus)
    return describe(service, corpus, retry=identities is not None)


def delete(service: Service, name: str) -> None:
    corpus = service.truth.corpus(name)
    service.truth.delete(corpus)
    layers.forget(service, corpus)


def rebuild(service: Service, name: str) -> Description:
    """Learn from documents that were only added to the index, and try a failed build again.

    A finished build on a cluster is made again too, which shares it among the current workers.
    """
    corpus = service.truth.corpus(name)
    is_on_cluster = workers.are_used(service, corpus)
    needs_sharing = is_on_cluster and builds.ensure(service, corpus) == builds.DONE

    def change(edit: Edit) -> None:
        if needs_sharing or edit.corpus.base.revision < edit.corpus.revision:
            edit.revise()

    return describe(service, service.truth.edit(name, change)[0], retry=True)


def count(service: Service, corpus: Corpus) -> dict[str, int]:
    states = service.truth.states(corpus)
    return {
        "documents": states.count(State.PRESENT),
        "selectable": states.count(State.SELECTABLE),
        "labelled": states.count(State.LABELLED),
        "skipped": states.count(State.VOTED, lacking=State.LABELLED),
        "words": service.truth.count_words(corpus),
    }


def describe(service: Service, corpus: Corpus, *, retry: bool = False) -> Description:
    """This also starts a build that is due or was lost, and with `retry` one that failed."""
    poles = polarity(corpus)
    build = builds.ensure(service, corpus, retry=retry)
    return Description(
        name=corpus.name,
        status={"done": "ready", "failed": "failed"}.get(build.state, "building"),
        build=build,
        version=corpus.version,
        created=datetime.fromtimestamp(corpus.created, UTC),
        goal=goal.shown(corpus),
        preset=corpus.preset,
        settings=corpus.settings | msgspec.structs.asdict(corpus.teamwork),
        classes=list(corpus.classes.values()),
        aliases={alias: corpus.classes[number] for alias, number in corpus.aliases.items()},
        descriptions={corpus.classes[n]: text for n, text in corpus.descriptions.items()},
        embeddings=corpus.embeddings,
        encoders=pinning.names(corpus),
        encoder_details=pinning.recorded(corpus),
        dimensions=corpus.dimensions,
        open_classes=corpus.open_classes,
        multi_label=corpus.multi_label,
        rules=[rules.shown(corpus, rule) for rule in corpus.rules],
        lexicon=corpus.lexicon,
        polarity={pole: corpus.classes[n] for pole, n in poles.items()} if poles else None,
        round=corpus.round,
        counts=count(service, corpus),
    )


def page(
    service: Service, caller: Caller, limit: int, cursor: str | None = None
) -> Page[Description]:
    names = paging.by_name(list(filter(caller.sees, service.truth.names())), limit, cursor)
    found = filter(None, map(service.truth.find, names.items))
    return Page([describe(service, corpus) for corpus in found], names.next)


def resolve(service: Service, caller: Caller, name: str | None) -> Corpus:
    """The one named, or else the default, or else the only one visible apart from the example."""
    if name:
        caller.require_corpus(name)
        return service.truth.corpus(name)
    if (default := service.settings.default_corpus) and caller.sees(default):
        return service.truth.corpus(default)
    visible = filter(caller.sees, service.truth.names())
    corpora = list(filter(None, map(service.truth.find, visible)))
    match [corpus for corpus in corpora if not corpus.example] or corpora:
        case []:
            raise UnknownCorpus("There is no corpus yet. Register one with POST /corpora.")
        case [only]:
            return only
        case several:
            raise AmbiguousCorpus(
                f"corpus: Say which of {listed(corpus.name for corpus in several)}."
            )
