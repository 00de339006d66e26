"""The exports of labelling tools, each known by its columns, and turned into plain rows."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

from nextlabel.errors import Invalid
from nextlabel.formats.dialects import (
    argilla,
    doccano,
    label_studio,
    mturk,
    own,
    prodigy,
    reviews,
    spacy,
)
from nextlabel.formats.dialects.plain import Plain
from nextlabel.formats.sources import Source, Target


@dataclass(frozen=True)
class Dialect:
    tool: str
    recognises: Callable[[Source, Collection[str]], bool]  # from the rows, and all their columns
    translate: Callable[[Source, Mapping[str, str], Target], Plain]
    # Whether a column `doc_id` is the id. The bridges call ours that, as a tool has its own.
    has_doc_id: bool = False


# The first that recognises a file reads it, so those with the surest marks come first.
DIALECTS = (
    Dialect("label-studio", label_studio.is_tasks, label_studio.tasks, has_doc_id=True),
    Dialect("label-studio", label_studio.is_stored, label_studio.stored, has_doc_id=True),
    Dialect("label-studio", label_studio.is_flat, label_studio.flat, has_doc_id=True),
    Dialect("nextlabel", lambda _, names: own.is_export(names), own.documents, has_doc_id=True),
    Dialect("prodigy", prodigy.is_tasks, prodigy.tasks, has_doc_id=True),
    Dialect("mturk", mturk.is_results, mturk.results),
    Dialect("argilla", argilla.is_records, argilla.records),
    Dialect("asreview", reviews.is_asreview, reviews.records),
    Dialect("rayyan", reviews.is_rayyan, reviews.records),
    Dialect("doccano", doccano.is_old, doccano.old, has_doc_id=True),
    Dialect("doccano", doccano.is_examples, doccano.examples, has_doc_id=True),
    Dialect("spacy", spacy.is_examples, spacy.examples),
)


def translate(
    source: Source, names: Collection[str], asked: Mapping[str, str], target: Target
) -> Plain:
    """`names` are all the columns."""
    dialect = next((each for each in DIALECTS if each.recognises(source, names)), None)
    if dialect is None:
        return Plain(source, asked)
    source = source.reporting(tool=dialect.tool)
    try:
        plain = dialect.translate(source, asked, target)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise Invalid(
            f"The file looks like an export of {dialect.tool}, but not all of it is."
        ) from None
    if dialect.has_doc_id and "doc_id" in plain.source.rows[0]:
        return replace(plain, asked={"id": "doc_id", **plain.asked})
    return plain
