"""Registering, describing, changing and deleting corpora."""

import hashlib
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import msgspec

from nextlabel.encoders import Identity
from nextlabel.errors import (
    AmbiguousCorpus,
    Invalid,
    NameTaken,
    Unavailable,
    UnknownCorpus,
    listed,
    quoted,
)
from nextlabel.learning import Recipe
from nextlabel.learning.models.recipe import PRESETS
from nextlabel.learning.task_kinds import kind_of
from nextlabel.loop import paging
from nextlabel.loop.access import Caller
from nextlabel.loop.classes import goal, rules
from nextlabel.loop.classes.names import polarity
from nextlabel.loop.corpus import configuring, documents
from nextlabel.loop.corpus.documents import NewDocument, Receipt
from nextlabel.loop.indexing import backlog, builds, embeddings, layers, pinning, workers
from nextlabel.loop.paging import Page
from nextlabel.loop.service import Service
from nextlabel.store.cache.jobs import JobState
from nextlabel.store.edit import Edit
from nextlabel.store.records import Corpus, State, check_name


class Registration(msgspec.Struct, frozen=True, omit_defaults=True):
    """Its digest is stored. Defaults are left out of that, so a new field does not change it."""

    name: str
    preset: str = "default"
    embeddings: str | bool | None = None
    multi_label: bool = False
    documents: list[NewDocument] = []
    options: dict[str, Any] = {}  # as `update` takes them
    example: bool = False
    encoders: list[str] | None = None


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


def register(service: Service, wanted: Registration) -> tuple[Description, Receipt | None]:
    """The receipt is None if this very registration has been made before."""
    preset = PRESETS[wanted.preset]
    if kind_of(multi_label=wanted.multi_label) not in preset.task_kinds:
        raise Invalid(f"multi_label: The `{wanted.preset}` preset gives each document one class.")
    origin = hashlib.sha256(msgspec.json.encode(wanted, order="sorted")).hexdigest()
    name = check_name(wanted.name)
    existing = service.truth.find(name)  # a repeat loads no model
    names = [] if existing else _first_encoders(service, wanted)
    identities = pinning.pin(service, names)
    blank = Corpus(
        name=name,
        uid=uuid.uuid4().hex,
        created=time.time(),
        origin=origin,
        example=wanted.example,
        preset=wanted.preset,
        multi_label=wanted.multi_label,
        settings=Recipe.of(wanted.preset).settings,
    )

    def change(edit: Edit) -> Receipt | None:
        if edit.corpus.origin != origin:
            raise NameTaken(
                f"Corpus {quoted(wanted.name)} exists, and was registered with other content. "
                f"Choose another name, or add to it with POST /corpora/{wanted.name}/documents."
            )
        if not edit.is_new:
            return None
        if existing:
            raise Unavailable(f"Corpus {quoted(name)} has just been deleted. Try again.")
        pinning.apply(edit, identities)
        configuring.apply(service, edit, wanted.options)
        receipt = documents.merge(service, edit, wanted.documents)
        configuring.apply_goal(service, edit, wanted.options)
        configuring.check_texts(edit.corpus, wanted.options | {"encoders": names})
        configuring.check_lexicon(edit.corpus)
        return receipt

    corpus, receipt = service.truth.edit(wanted.name, change, new=blank)
    backlog.embed_if_few(service, corpus)
    return describe(service, corpus), receipt


def _first_encoders(service: Service, wanted: Registration) -> list[str]:
    """A registration that says nothing of vectors gets the operator's default encoder."""
    fields = {"embeddings": wanted.embeddings, "encoders": wanted.encoders}
    said = {field: value for field, value in fields.items() if value is not None}
    if (names := pinning.names_asked(service, wanted.preset, said)) is not None:
        return names
    default = service.settings.default_encoder
    has_own = any(document.vector for document in wanted.documents)
    return [default] if default and PRESETS[wanted.preset].uses_vectors and not has_own else []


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
