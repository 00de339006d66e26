"""Registering a corpus. The same registration again changes nothing."""

import hashlib
import time
import uuid
from typing import Any

import msgspec

from nextlabel.errors import (
    Invalid,
    NameTaken,
    Unavailable,
    quoted,
)
from nextlabel.learning import Recipe
from nextlabel.learning.models.recipe import PRESETS
from nextlabel.learning.task_kinds import kind_of
from nextlabel.loop.corpus import configuring, documents
from nextlabel.loop.corpus.corpora import Description, describe
from nextlabel.loop.corpus.documents import Receipt
from nextlabel.loop.corpus.new_documents import NewDocument
from nextlabel.loop.indexing import backlog, pinning
from nextlabel.loop.service import Service
from nextlabel.store.edit import Edit
from nextlabel.store.records import Corpus, check_name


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
