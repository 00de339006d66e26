"""Giving all the labels of a file to one annotator."""

from collections.abc import Iterator, Sequence
from typing import Any

from nextlabel.errors import Invalid, listed


def votes_in(documents: Sequence[Any]) -> Iterator[dict[str, Any]]:
    """Whatever holds a label: each vote, and each document that has a label of its own.

    The rows are yet to be checked, so this passes over whatever has the wrong shape.
    """
    for document in documents:
        if not isinstance(document, dict):
            continue
        if "label" in document or "labels" in document or "skip" in document:
            yield document
        if isinstance(votes := document.get("votes"), list):
            yield from (vote for vote in votes if isinstance(vote, dict))


def names(documents: Sequence[Any]) -> set[str]:
    """Of those who gave labels, leads aside. Empty for the labels that name nobody."""
    ordinary = (vote for vote in votes_in(documents) if not vote.get("final"))
    return {"" if (who := vote.get("annotator")) is None else str(who) for vote in ordinary}


def give_to(annotator: str, documents: Sequence[Any], *, are_votes: bool = False) -> None:
    """In place. The only voter of a file is renamed, since tools know people by numbers."""
    if len(found := names(documents)) > 1:
        raise Invalid(
            f"annotator: The labels are already those of several people: {listed(sorted(found))}. "
            "Leave `annotator` out."
        )
    if not are_votes:
        for document in (each for each in documents if isinstance(each, dict)):
            given = {key: document.pop(key) for key in ("label", "labels") if key in document}
            votes = document.get("votes", [])
            if any(label not in (None, "") for label in given.values()) and type(votes) is list:
                document["votes"] = [*votes, given]
    for vote in votes_in(documents):
        vote["annotator"] = annotator
