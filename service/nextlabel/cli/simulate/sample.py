"""Reading the labelled file of a simulation."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from msgspec import structs

from nextlabel.api.schemas import rows
from nextlabel.errors import Invalid
from nextlabel.formats import files, sizes
from nextlabel.formats.sources import Hints, Target
from nextlabel.formats.uploads import Upload
from nextlabel.learning import Labels, Task
from nextlabel.learning.arrays import Floats, indicators
from nextlabel.learning.text.words import canonical
from nextlabel.loop.corpus import limits, voting
from nextlabel.loop.corpus.consensus import Consensus
from nextlabel.loop.indexing.own_vectors import NONE, packed
from nextlabel.settings import MB, Settings
from nextlabel.store.records import Corpus

FEWEST = 50


@dataclass(frozen=True)
class _Document:
    id: str
    text: str
    vector: bytes  # packed
    other_cells: dict[str, Any] = field(compare=False)  # this and the next are of its first row
    place: str = field(compare=False)


@dataclass(frozen=True)
class Sample:
    texts: list[str]
    truth: Labels
    classes: list[str]
    unlabelled: int  # rows, which were left out
    vectors: Floats | None  # (texts, dimensions), if the file has them
    note: str | None  # on how the file was read
    other_cells: list[dict[str, Any]]
    places: list[str]  # in the file, for messages


def read_sample(data: bytes, hints: Hints, *, multi_label: bool = False) -> Sample:
    """Each text has the label that the service would give it."""
    settings = Settings.read()
    target = Target(
        "documents", settings.max_documents, settings.max_body_mb * MB, multi_label or None
    )
    if not (plain := sizes.unzip(data, target.most_bytes, target.most_rows)).strip():
        raise Invalid("The file is empty.")
    # It draws its own test set. And with a column named, the API's own JSON is checked as rows too.
    columns = {"selectable": "", **hints.columns}
    upload = files.read(plain, replace(hints, columns=columns), target)
    if upload.columns:
        upload.columns.require("label")
    decided = _decided(upload, settings)
    documents = [document for document, names in decided if names is not None]
    texts = [document.text for document in documents]
    labels = [names for _, names in decided if names is not None]
    classes = {name: column for column, name in enumerate(sorted(set().union(*labels)))}
    if len(texts) < FEWEST or not 2 <= len(classes) <= settings.max_classes:
        raise Invalid(
            f"It takes {FEWEST} or more labelled texts, of 2 to {settings.max_classes:,} classes. "
            f"The file has {len(texts):,}, of {len(classes):,}."
        )
    task = Task(len(classes), multi_label=any(len(names) != 1 for names in labels))
    targets = indicators(
        [sorted(map(classes.__getitem__, names)) for names in labels], len(classes)
    )
    truth = Labels(task, np.arange(len(texts)), targets)
    numbers = np.frombuffer(b"".join(document.vector for document in documents), "<f4")
    vectors = numbers.reshape(len(texts), -1) if numbers.size else None
    if vectors is None and not any(map(str.strip, texts)):
        raise Invalid("Every text is empty. Name the column that has them with `text_column`.")
    return Sample(
        texts=texts,
        truth=truth,
        classes=list(classes),
        unlabelled=len(decided) - len(texts),
        vectors=vectors,
        note=upload.source.report.note,
        other_cells=[document.other_cells for document in documents],
        places=[document.place for document in documents],
    )


def corpus_of(classes: dict[int, str], *, multi_label: bool = False) -> Corpus:
    """Enough of one for the service's own rules on votes and answers."""
    blank = Corpus(name="", uid="", created=0, origin="", preset="", settings={})
    return structs.replace(blank, classes=classes, next_class=len(classes), multi_label=multi_label)


def _decided(upload: Upload, settings: Settings) -> list[tuple[_Document, list[str] | None]]:
    """Each document and its classes."""
    names: dict[int, str] = {}
    ids: dict[str, int] = {}
    corpus = corpus_of(names)

    def numbers(label: str | list[str]) -> list[int]:
        spelt = set(map(canonical, [label] if isinstance(label, str) else label))
        for name in sorted(spelt):
            names[ids.setdefault(name, len(ids))] = name
        return sorted(ids[name] for name in spelt)

    documents: dict[_Document, voting.Given] = {}
    for position, row in enumerate(rows.documents(upload)):
        place = upload.source.where(position)
        limits.check_document(settings, row.id or "", row.text, place)
        is_named = "votes" in upload.documents[position]
        id_ = row.id or ("" if is_named else str(position))
        vector = packed(row.vector) if row.vector else NONE
        document = _Document(id_, row.text, vector, row.meta or {}, place)
        first = next(iter(documents), document)
        if len(document.vector) != len(first.vector):
            raise Invalid(
                f"{place}: Every row needs a vector of the same length, or none may have one. "
                "To leave them out, give `vector_column` an empty value."
            )
        given = documents.setdefault(document, {})
        for vote in row.votes:
            # Rows that name nobody count as a person each, so that the commonest label wins.
            named = vote if is_named else structs.replace(vote, annotator=f"unnamed {len(given)}")
            voting.gather(corpus, given, named.given(numbers), place, is_file=False)

    votes = [voting.in_order(given) for given in documents.values()]
    consensus = Consensus.of(corpus, votes)
    return [
        (document, None if classes is None else [names[number] for number in classes])
        for document, classes in zip(documents, map(consensus.decide, votes), strict=True)
    ]
