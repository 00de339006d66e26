"""The corpus of `serve --demo`: made-up reviews of kitchen goods, model-written and -labelled."""

from importlib.resources import files

import msgspec

from nextlabel.loop.corpus import corpora
from nextlabel.loop.corpus.corpora import Registration
from nextlabel.loop.corpus.documents import NewDocument
from nextlabel.loop.corpus.votes import NewVote
from nextlabel.loop.service import Service

NAME = "example"
LABELLED = 12  # the file has every label, so that it can also be replayed


def register(service: Service) -> None:
    """A corpus that already has the name is left as it is."""
    if service.truth.find(NAME):
        return
    lines = (files("nextlabel") / "example.jsonl").read_bytes()
    documents = []
    for position, row in enumerate(msgspec.json.Decoder().decode_lines(lines)):
        votes = [NewVote(row["label"])] if position < LABELLED else []
        documents.append(NewDocument(row["text"], row["id"], votes))
    options = {"classes": ["positive", "negative"], "lexicon": "vader"}
    corpora.register(
        service, Registration(NAME, documents=documents, options=options, example=True)
    )
