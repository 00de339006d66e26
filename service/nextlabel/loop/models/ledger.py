"""A corpus's labels as arrays, which each process keeps and brings up to date.

Only the votes that have changed are read and decided again. The result is the same as if all had
been, so it does not depend on what the process has served before.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from nextlabel.learning.arrays import Floats, Ints, Sparse, indicators
from nextlabel.loop.classes.names import class_columns
from nextlabel.loop.corpus.consensus import Consensus
from nextlabel.loop.service import Service
from nextlabel.store.readings import Labelling, States
from nextlabel.store.records import Corpus, Vote

Votes = dict[int, list[Vote]]  # by serial number


@dataclass(frozen=True)
class Decisions:
    """Of the documents that have a label."""

    serials: Ints  # (labels,), ascending
    times: Floats  # (labels,): of each one's first vote
    targets: Sparse  # (labels, classes)
    opinions: Ints  # (labels,): as `n_opinions` gives

    @classmethod
    def of(cls, consensus: Consensus, votes: Votes) -> Self:
        columns = class_columns(consensus.corpus)
        decided = {serial: consensus.decide(votes[serial]) for serial in sorted(votes)}
        labelled = {serial: classes for serial, classes in decided.items() if classes is not None}
        chosen = [[columns[number] for number in classes] for classes in labelled.values()]
        times = np.array([votes[serial][0].time for serial in labelled], float)
        opinions = np.array([n_opinions(votes[serial]) for serial in labelled], int)
        return cls(np.array(list(labelled), int), times, indicators(chosen, len(columns)), opinions)

    def replacing(self, changed: Votes, new: Self) -> Self:
        serials, order = _merge(self.serials, changed, new.serials)
        return type(self)(
            serials=serials,
            times=np.append(self.times, new.times)[order],
            targets=sparse.vstack([self.targets, new.targets], format="csr")[order],
            opinions=np.append(self.opinions, new.opinions)[order],
        )


@dataclass(frozen=True)
class Timings:
    """Of the labels that came with their seconds."""

    serials: Ints  # (labels,), ascending
    seconds: Floats  # (labels,)
    annotators: Ints  # (labels,): positions in `names`
    names: list[str]

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, int), np.zeros(0), np.zeros(0, int), [])

    def replacing(self, changed: Votes) -> Self:
        numbers = {name: number for number, name in enumerate(self.names)}
        timed = [
            (serial, vote.seconds, numbers.setdefault(vote.annotator, len(numbers)))
            for serial, votes in changed.items()
            for vote in votes
            if vote.seconds and vote.classes is not None
        ]
        new_serials, seconds, annotators = np.reshape(timed, (-1, 3)).T
        serials, order = _merge(self.serials, changed, new_serials.astype(int))
        annotators = np.append(self.annotators, annotators.astype(int))[order]
        return type(self)(serials, np.append(self.seconds, seconds)[order], annotators, [*numbers])


@dataclass(frozen=True)
class Ledger:
    corpus: Corpus
    states: States
    words: dict[str, list[int]]
    decisions: Decisions
    timings: Timings
    skipped: Votes  # the documents that have only skips
    shared: Votes  # those that have several votes, which weigh their annotators
    consensus: Consensus

    @classmethod
    def of(cls, labelling: Labelling, words: dict[str, list[int]]) -> Self:
        consensus = Consensus(labelling.corpus, {})
        blank = cls(
            corpus=labelling.corpus,
            states=labelling.states,
            words=words,
            decisions=Decisions.of(consensus, {}),
            timings=Timings.none(),
            skipped={},
            shared={},
            consensus=consensus,
        )
        return blank.after(labelling)

    def after(self, changes: Labelling) -> Self:
        changed = changes.votes
        shared = _replacing(self.shared, changed, lambda votes: len(votes) > 1)
        consensus, undecided = self.consensus, changed
        if any(serial in shared or serial in self.shared for serial in changed):
            consensus = Consensus.of(changes.corpus, (shared[serial] for serial in sorted(shared)))
            undecided = shared | changed
        return replace(
            self,
            corpus=changes.corpus,
            states=changes.states,
            decisions=self.decisions.replacing(undecided, Decisions.of(consensus, undecided)),
            timings=self.timings.replacing(changed),
            skipped=_replacing(self.skipped, changed, _are_skips),
            shared=shared,
            consensus=consensus,
        )


def current(service: Service, corpus: Corpus) -> Ledger:
    """It reflects every write up to `corpus.version`, and perhaps later ones."""

    def renew(last: Ledger | None) -> Ledger:
        if last and last.corpus.moment == corpus.moment:
            return last
        if last and (changes := service.truth.changes(last.corpus)):
            return last.after(changes)
        labelling = service.truth.labelling(corpus)
        return Ledger.of(labelling, service.truth.words(labelling.corpus))

    return service.kept.update(("ledger", corpus.uid), renew, _size)


def n_opinions(votes: list[Vote]) -> int:
    """How many named annotators have labelled a document, or 0 once a lead has decided it."""
    if any(vote.final for vote in votes):
        return 0
    return sum(bool(vote.annotator) and vote.classes is not None for vote in votes)


def _size(ledger: Ledger) -> int:
    """In bytes, roughly."""
    n_labels = len(ledger.decisions.serials) + len(ledger.timings.serials)
    n_lists = len(ledger.skipped) + len(ledger.shared) + len(ledger.words)
    return ledger.corpus.next_serial + 40 * n_labels + 500 * n_lists


def _are_skips(votes: list[Vote]) -> bool:
    return bool(votes) and all(vote.classes is None for vote in votes)


def _replacing(old: Votes, changed: Votes, belongs: Callable[[list[Vote]], bool]) -> Votes:
    kept = {serial: votes for serial, votes in old.items() if serial not in changed}
    return kept | {serial: votes for serial, votes in changed.items() if belongs(votes)}


def _merge(old: Ints, changed: Votes, new: Ints) -> tuple[Ints, Ints]:
    """The serial numbers that are `new` or unchanged, sorted, and their places in `old` + `new`."""
    both = np.append(old, new)
    kept = np.flatnonzero(np.append(~np.isin(old, list(changed)), np.ones(len(new), bool)))
    order = kept[np.argsort(both[kept], kind="stable")]
    return both[order], order
