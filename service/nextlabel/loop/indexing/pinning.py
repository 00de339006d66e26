"""Which encoders a corpus has. It pins each to the very weights that its name stood for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from nextlabel import encoders
from nextlabel.encoders import Changed, EncoderError, Identity, server
from nextlabel.encoders.recorded import identity_of_unrecorded, reload
from nextlabel.errors import (
    EncoderChanged,
    Invalid,
    NotReady,
    Problem,
    listed,
    quoted,
)
from nextlabel.learning.arrays import Floats
from nextlabel.learning.models.recipe import PRESETS
from nextlabel.loop.service import Service
from nextlabel.store.edit import Edit
from nextlabel.store.records import Corpus


@dataclass(frozen=True)
class Sources:
    """Where the vectors of one build come from. New texts need vectors from the same sources."""

    encoders: list[Identity]
    dimensions: int | None  # of the vectors that its documents came with


def names_asked(service: Service, preset: str, options: Mapping[str, Any]) -> list[str] | None:
    """From a request's `embeddings` and `encoders`. None if it has neither."""
    models = service.settings.models
    one, several = options.get("embeddings"), options.get("encoders")
    if one is True:
        one = next(iter(models), True)
    elif one:
        one = service.settings.full_name(one)
    if several is not None:
        several = list(map(service.settings.full_name, several))
        if one and [one] != several[:1]:
            raise Invalid("embeddings: Leave it out beside `encoders`, which replaces it.")
        field, names = "encoders", list(dict.fromkeys(several))
    elif options.keys() & {"embeddings", "encoders"}:
        field, names = "embeddings", [one] if one else []
    else:
        return None
    if names and not PRESETS[preset].uses_vectors:
        raise Invalid(f"{field}: The `{preset}` preset uses none.")
    if not set(names) <= set(models):  # which models may be loaded is for the operator to say
        raise Invalid(
            f"{field}: Choose from NEXTLABEL_EMBEDDING_MODELS, which lists {listed(models)}."
        )
    return names


def pin(service: Service, names: Sequence[str], before: Sequence[Identity] = ()) -> list[Identity]:
    """What the names stand for now. Loading a model is slow, so call it outside any edit."""
    found = [encoders.load(name, service.settings).identity for name in names]
    return [
        next((old for old in before if _is_still_served(service, old, new)), new) for new in found
    ]


def _is_still_served(service: Service, old: Identity, new: Identity) -> bool:
    """Whether a server still has the model that was pinned.

    Its digest varies with the server's noise, so it cannot be compared for equality. Using the
    old identity makes the encoder compare it, with a tolerance.
    """
    if old.runtime != server.NAME or old != replace(new, digest=old.digest):
        return False
    try:
        if old != new:
            reload(old, service.settings).encode([""])
    except Changed:
        return False
    return True


def apply(edit: Edit, identities: Sequence[Identity]) -> None:
    before = edit.corpus
    first = identities[0].name if identities else None
    edit.set(embeddings=first, encoders=msgspec.to_builtins(list(identities)))
    if (first, list(identities)) != (before.embeddings, recorded(before)):
        edit.revise()


def recorded(corpus: Corpus) -> list[Identity]:
    return msgspec.convert(corpus.encoders, list[Identity])


def names(corpus: Corpus) -> list[str]:
    if corpus.encoders or not corpus.embeddings:
        return [identity.name for identity in recorded(corpus)]
    return [corpus.embeddings]


def needs_encoders(corpus: Corpus) -> bool:
    return bool(corpus.embeddings and corpus.characters)


def sources(service: Service, corpus: Corpus) -> Sources:
    """The sources of vectors that the corpus's next full build will use."""
    if not needs_encoders(corpus):
        return Sources([], corpus.dimensions)
    if corpus.encoders:
        return Sources(recorded(corpus), corpus.dimensions)
    # Format 1 kept only a name, so each full build pins what that stands for at the time.
    (name,) = names(corpus)
    try:
        _check_listed(service, name)
        return Sources([identity_of_unrecorded(name)], corpus.dimensions)
    except EncoderError as error:
        raise _explained(corpus, error, is_replaced=False) from None


def encode(service: Service, corpus: Corpus, identity: Identity, texts: Sequence[str]) -> Floats:
    """(texts, dimensions), from that very model or not at all."""
    try:
        _check_listed(service, identity.name)
        return reload(identity, service.settings).encode(texts)
    except EncoderError as error:
        is_replaced = not corpus.embeddings
        if corpus.encoders:
            is_replaced = identity not in recorded(corpus)
        raise _explained(corpus, error, is_replaced=is_replaced) from None


def _check_listed(service: Service, name: str) -> None:
    if name not in service.settings.models:
        raise EncoderError(
            f"The corpus needs {quoted(name)}, which NEXTLABEL_EMBEDDING_MODELS does not list."
        )


def _explained(corpus: Corpus, error: EncoderError, *, is_replaced: bool) -> Problem:
    if error.is_transient:
        return error
    if is_replaced:
        return NotReady(f"{error} The build that does without it is not ready yet.")
    return EncoderChanged(
        f"{error} Put that right, or name the corpus's `encoders` again with "
        f"PATCH /corpora/{corpus.name}, which takes them as they are now and embeds it anew."
    )
