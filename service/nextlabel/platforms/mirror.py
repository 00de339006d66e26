"""Keeping a corpus's labels the same as a project's annotations.

Nothing is remembered that cannot be read again. Each label carries the project as its `source`, so
a new process can tell what has been deleted while none was running.
"""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

from nextlabel.platforms.classes import Classes
from nextlabel.platforms.corpus import CorpusClient, Row
from nextlabel.platforms.left_out import MISFIT, warn_left_out
from nextlabel.platforms.platform import Annotation, PlatformTask

log = logging.getLogger(__name__)

MOST_RETRACTED = 50  # at once, unless the user allows more

Key = tuple[str, str | None]  # a document and a voter: an annotator, or None for the final decision
Labels = dict[Key, Row]

_LEFT_OUT = "Documents with an annotation that is left out"
_NOT_FINAL = "Only an admin's key can make or change a final decision."


class Mirror:
    def __init__(
        self, source: str, corpus: CorpusClient, *, allow_mass_retraction: bool = False
    ) -> None:
        self._source = source
        self._corpus = corpus
        self._allow_mass_retraction = allow_mass_retraction
        self._kept: set[Key] = set()  # although their annotations were deleted in bulk
        self.refresh()

    def refresh(self) -> None:
        """Read the labels again. What was refused is tried again, and warnings are repeated."""
        self.stored: Labels = {_key(label): label for label in self._corpus.every("labels")}
        self._refused: Labels = {}
        self._warned: dict[str, set[str]] = {}

    def own(self) -> set[Key]:
        return {key for key, label in self.stored.items() if label["source"] == self._source}

    def reflect(
        self, tasks: Iterable[tuple[str, PlatformTask]], classes: Classes, unplaced: Collection[str]
    ) -> None:
        """`tasks` are all that there are, by document, but for those of the `unplaced` ids."""
        wanted = self._labels(tasks, classes)
        own = self.own()
        gone = self._gone({key for key in own - wanted.keys() if key[0] not in unplaced}, wanted)
        # The service keeps a voter's latest label, so it must go for an older one to take over.
        in_the_way = {
            key
            for key in own & wanted.keys()
            if self._is_due(wanted[key]) and _time(wanted[key]) <= _time(self.stored[key])
        }
        self.retract(gone | in_the_way)
        if gone:
            log.info("Retracted, as their annotations have gone: %d.", len(gone))
        self._post([label for label in wanted.values() if self._is_due(label)], len(wanted))

    def retract(self, keys: Collection[Key]) -> None:
        documents = defaultdict(list)
        for key in keys:
            label = self.stored.pop(key)
            documents[label["annotator"], label["final"]].append(label["id"])
        for (annotator, is_final), ids in documents.items():
            self._corpus.retract(annotator, ids, even_final=is_final)
            if is_final:  # that has taken the annotator's ordinary labels too
                lost = [self.stored[i, annotator] for i in ids if (i, annotator) in self.stored]
                self._corpus.add_labels([_as_sent(label) for label in lost])

    def _post(self, labels: list[Row], total: int) -> None:
        refused = self._corpus.add_labels([_as_sent(label) for label in labels])
        taken = [label for position, label in enumerate(labels) if position not in refused]
        self.stored |= {_key(label): label for label in taken}
        if taken:
            skips = sum(label["skip"] for label in taken)
            log.info("Labels: %d, and skips: %d, of %d in all.", len(taken) - skips, skips, total)
        if refused:
            left_out = {_key(labels[position]): labels[position] for position in refused}
            self._refused |= left_out
            self.retract(self.own() & left_out.keys())  # their annotators have thought again
            warn_left_out(_LEFT_OUT, {labels[at]["id"]: why for at, why in refused.items()})

    def _is_due(self, label: Row) -> bool:
        stored = self.stored.get(_key(label))
        if label == self._refused.get(_key(label)):
            return False
        if stored is None:
            return True
        if stored["source"] == self._source:
            return _content(label) != _content(stored)
        return _time(label) > _time(stored)  # the same voter has spoken by another way

    def _gone(self, unwanted: set[Key], wanted: Labels) -> set[Key]:
        """Those of the `unwanted` labels that may be retracted."""
        if not self._corpus.is_admin:
            finals = {key for key in unwanted if key[1] is None}
            self._warn("Final decisions that should go", [id_ for id_, _ in finals], _NOT_FINAL)
            unwanted = unwanted - finals
        annotated = {(label["id"], label["annotator"]) for label in wanted.values()}
        deleted = {k for k in unwanted if (k[0], self.stored[k]["annotator"]) not in annotated}
        self._kept &= deleted
        if len(deleted - self._kept) > MOST_RETRACTED and not self._allow_mass_retraction:
            self._kept = deleted
        self._warn(
            "Documents whose labels are kept, although their annotations have gone in bulk",
            [id_ for id_, _ in self._kept],
            "To retract them, run once with --allow-mass-retraction.",
        )
        return unwanted - self._kept

    def _labels(self, tasks: Iterable[tuple[str, PlatformTask]], classes: Classes) -> Labels:
        """Each voter's latest annotation of each document."""
        annotations = [(id_, each) for id_, task in tasks for each in task.annotations]
        labels: Labels = {}
        misfits, demoted = [], []
        for document, each in sorted(annotations, key=lambda pair: pair[1].time):
            if each.choices is not None and not each.choices:
                continue
            if not (label := self._label(document, each, classes)):
                misfits.append(document)
                continue
            if label["final"] and not self._corpus.is_admin and self._is_due(label):
                label["final"] = False
                demoted.append(document)
            labels[_key(label)] = label
        self._warn(_LEFT_OUT, misfits, MISFIT)
        self._warn("Documents whose ground truth counts as an ordinary label", demoted, _NOT_FINAL)
        return labels

    def _label(self, document: str, annotation: Annotation, classes: Classes) -> Row | None:
        """As the service lists it. None if the annotation does not fit the classes."""
        label = {
            "id": document,
            "annotator": annotation.annotator,
            "skip": annotation.choices is None,
            "final": annotation.is_final and annotation.choices is not None,
            "seconds": annotation.seconds,
            "time": annotation.time.isoformat(),
            "source": self._source,
        }
        if annotation.choices is None:
            return label
        if not set(annotation.choices) <= classes.keys():
            return None
        chosen = sorted({classes[choice] for choice in annotation.choices})
        if self._corpus.multiple:
            return label | {"labels": chosen}
        return label | {"label": chosen[0]} if len(chosen) == 1 else None

    def _warn(self, what: str, documents: list[str], reason: str) -> None:
        """Between refreshes, only if there is news."""
        if not set(documents) <= self._warned.get(what, set()):
            self._warned[what] = set(documents)
            warn_left_out(what, dict.fromkeys(sorted(documents), reason))


def _key(label: Row) -> Key:
    return label["id"], None if label["final"] else label["annotator"] or ""


def _time(label: Row) -> datetime:
    return datetime.fromisoformat(label["time"])


def _content(label: Row) -> object:
    classes = label.get("label"), sorted(label.get("labels") or ())
    return classes, label["annotator"], label["seconds"]


def _as_sent(label: Row) -> Row:
    return {field: value for field, value in label.items() if value is not None}
