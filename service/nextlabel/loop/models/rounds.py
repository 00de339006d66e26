"""Ending a round: the words' posteriors become their priors, as in section II-D of the paper."""

import hashlib

import numpy as np

from nextlabel.learning.arrays import row_shares
from nextlabel.learning.models.recipe import PRESETS
from nextlabel.learning.text.words import text_digest
from nextlabel.loop.models import snapshots
from nextlabel.loop.service import Service
from nextlabel.store.edit import Edit
from nextlabel.store.records import Corpus


def end(service: Service, name: str) -> tuple[Corpus, bool]:
    """Also says whether a round ended: with no new labels none does, so a repeat is harmless."""
    corpus = service.truth.corpus(name)
    snapshot = snapshots.current(service, corpus)
    labels, classes = snapshot.fit.labels, snapshot.fit.corpus.classes
    # By texts and class names, which a backup keeps, rather than by their numbers.
    names = np.array([text_digest(f"class {name}") for name in classes.values()], np.int64)
    rows, columns = labels.targets.nonzero()
    pairs = np.stack([snapshot.build.index.digests[labels.rows[rows]], names[columns]])
    digest = hashlib.sha256(pairs.astype("<i8").tobytes()).hexdigest() if pairs.size else ""
    if digest == corpus.round_labels:
        return corpus, False
    carried = {}  # with every label retracted, nothing that they taught is carried on
    if digest and PRESETS[corpus.preset].has_rounds:
        posteriors = row_shares(snapshot.model.propagation().scores).astype("<f4")
        words = snapshot.build.index.vocabulary.unigrams
        carried = {word: row.tobytes() for word, row in zip(words, posteriors, strict=True)}

    def change(edit: Edit) -> bool:
        if (edit.corpus.uid, edit.corpus.round) != (corpus.uid, corpus.round):
            return False
        edit.carry(carried)
        edit.set(round=corpus.round + 1, round_labels=digest, round_classes=list(classes))
        return True

    return service.truth.edit(name, change)
