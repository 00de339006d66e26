"""The votes that come with uploaded documents."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from nextlabel.loop.classes.edits import Classes
from nextlabel.loop.corpus import voting
from nextlabel.loop.corpus.new_documents import NewDocument, Place
from nextlabel.loop.corpus.voting import Given, GivenVote, Origin
from nextlabel.loop.service import Service
from nextlabel.store.edit import Edit
from nextlabel.store.readings import current_votes
from nextlabel.store.records import Corpus, Document


def gather(
    service: Service, edit: Edit, ids: Sequence[str], documents: Sequence[NewDocument], place: Place
) -> dict[str, Given]:
    """By the id of the document."""
    classes = Classes(service, edit)
    votes: dict[str, Given] = {}
    for position, (id_, document) in enumerate(zip(ids, documents, strict=True)):
        for vote in document.votes:
            where = place(position)
            new = vote.given(partial(classes.ids, place=where))
            voting.gather(edit.corpus, votes.setdefault(id_, {}), new, where, is_file=True)
    return votes


def noted(corpus: Corpus, document: Document, given: Given) -> tuple[Document, Given]:
    """The document with its undated votes noted, and the votes with their repeats marked.

    The same file again must not undo a correction or a retraction that was made since. Nor must
    that file without its comments. With a new comment, it changes only a label that still stands.
    """
    before = {vote.voter: vote for vote in current_votes(corpus, document.uploaded or [])}
    noted, marked = dict(before), dict(given)
    for voter, new in given.items():
        if new.origin is Origin.UNDATED:
            note, last = replace(new.vote, seconds=None, source=None), before.get(voter)
            if last and note in (last, replace(last, comment=None)):
                marked[voter] = GivenVote(new.vote, Origin.REPEAT)
                continue
            if last and note == replace(last, comment=note.comment):
                marked[voter] = GivenVote(new.vote, Origin.COMMENT)
            noted[voter] = note
    if noted != before:
        document = replace(document, uploaded=list(noted.values()))
    return document, marked
