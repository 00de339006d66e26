"""Keeping a corpus's labels the same as a project's annotations.

Nothing is remembered that cannot be read again. Each label carries the project as its `source`, so
a new process can tell what has been deleted while none was running.
"""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from nextlabel.errors import quoted
from nextlabel.platforms.corpus import CorpusClient, Row
from nextlabel.platforms.platform import PlatformTask

log = logging.getLogger(__name__)

MOST_RETRACTED = 50  # at once, unless the user allows more

Labels = dict[tuple[str, str], Row]  # by document and annotator


class Mirror:
    def __init__(self, source: str, *, allow_mass_retraction: bool) -> None:
        self._source = source
        self._allow_mass_retraction = allow_mass_retraction
        self._kept: set[tuple[str, str]] = set()  # although their annotations were deleted in bulk
        self._warned: set[str] = set()

    def refresh(self, corpus: CorpusClient) -> None:
        self._corpus = corpus
        self._stored: Labels = {
            (label["id"], label["annotator"]): label
            for label in corpus.every("labels")
            if label["source"] == self._source
        }

    def reflect(self, tasks: Iterable[tuple[str, PlatformTask]], unplaced: Collection[str]) -> None:
        """`tasks` are all that there are, by document, but for those of the `unplaced` ids."""
        wanted = self._labels(tasks)
        changed = {
            k: v for k, v in wanted.items() if _comparable(v) != _comparable(self._stored.get(k))
        }
        refused = self._corpus.add("labels", list(changed.values()))
        self._stored |= changed
        if taken := [label for label in changed.values() if label["id"] not in refused]:
            skips = sum("skip" in label for label in taken)
            total = len(wanted)
            log.info("Labels: %d, and skips: %d, of %d in all.", len(taken) - skips, skips, total)

        unwanted = self._stored.keys() - wanted.keys() - self._kept
        gone = {(document, who) for document, who in unwanted if document not in unplaced}
        if len(gone) > MOST_RETRACTED and not self._allow_mass_retraction:
            self._kept |= gone
            log.warning(
                "%d annotations have gone from the project at once. Their labels are kept. To "
                "retract them, run once with --allow-mass-retraction.",
                len(gone),
            )
            return
        by_annotator = defaultdict(list)
        for document, annotator in gone:
            by_annotator[annotator].append(document)
        for annotator, documents in by_annotator.items():
            self._corpus.retract(annotator, documents)
        if gone:
            self._stored = {key: label for key, label in self._stored.items() if key not in gone}
            log.info("Retracted, as their annotations have gone: %d.", len(gone))

    def _labels(self, tasks: Iterable[tuple[str, PlatformTask]]) -> Labels:
        labels: Labels = {}
        for document, task in tasks:
            for each in task.annotations:
                if said := self._said(document, each.choices):
                    details = {"annotator": each.annotator, "seconds": each.seconds}
                    about = {"id": document, "source": self._source}
                    labels[document, each.annotator] = said | details | about
        return labels

    def _said(self, document: str, choices: Iterable[Any] | None) -> Row:
        """Nothing, for an annotation that is empty or that the project should not allow."""
        if choices is None:
            return {"skip": True}
        classes = {self._corpus.classes.get(str(choice), "") for choice in choices}
        if "" in classes or (len(classes) > 1 and not self._corpus.multiple):
            self._warn(f"An annotation of {quoted(document)} does not fit the project's choices.")
            return {}
        if not classes:
            return {}
        return {"labels": sorted(classes)} if self._corpus.multiple else {"label": classes.pop()}

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning(message)


def _comparable(label: Row | None) -> object:
    return label and (label.get("label"), sorted(label.get("labels") or ()), label["seconds"])
