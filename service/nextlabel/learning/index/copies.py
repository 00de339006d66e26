"""Which documents are copies of each other, and which are near copies.

Copies have the same text, and the same own vector if they have one. Near copies have the same
wording, and own vectors that are close. One differing word is never near, however long the text:
it may be `not`, or the only part of a template that tells the class.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import spatial

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.text.signatures import Signatures
from nextlabel.learning.text.words import BLANK_DIGEST

# Distances between own vectors, as shares of the usual distance between two in the corpus.
_ALL_BUT_EQUAL = 0.02  # where only the vector tells documents apart
_CLOSE = 0.5  # where texts differ in punctuation, which moves a sentence vector a little
_BLOCK = 250


@dataclass(frozen=True)
class Copies:
    signatures: Signatures
    digests: Ints  # (documents,): equal for copies
    originals: Ints  # (documents,): the first row of which each is a copy
    near_originals: Ints  # (documents,): a row that stands for it, its copies and its near copies

    @classmethod
    def among(cls, signatures: Signatures) -> Self:
        originals = _firsts(signatures.contents)
        near_originals = _near_originals(signatures)[originals]
        return cls(signatures, _digests(signatures), originals, near_originals)

    def digests_of(self, new: Signatures) -> Ints:
        """(new documents,): the digests that they would have if they were added."""
        same_text = self.signatures[np.flatnonzero(np.isin(self.signatures.texts, new.texts))]
        return _digests(Signatures.join([same_text, new]))[len(same_text) :]

    def of(self, rows: Ints) -> Mask:
        """(documents,): these rows and their copies."""
        return _sharing(self.originals, self._repeats, rows)

    def near(self, rows: Ints) -> Mask:
        """(documents,): these rows, their copies and their near copies."""
        return _sharing(self.near_originals, self.near_repeats, rows)

    @cached_property
    def near_repeats(self) -> Ints:
        """(some documents,): those for which another row stands."""
        return _repeats(self.near_originals)

    @cached_property
    def _repeats(self) -> Ints:
        return _repeats(self.originals)


def _digests(signatures: Signatures) -> Ints:
    """The text's digest, unless the text is blank or came first with another vector.

    Stored rounds and the audit depend on digests, so a vector changes one only where it must.
    """
    texts, contents = signatures.texts, signatures.contents
    if np.array_equal(texts, contents):
        return texts
    is_told_by_text = (contents == contents[_firsts(texts)]) & (texts != BLANK_DIGEST)
    return np.where(is_told_by_text, texts, contents)


def _near_originals(signatures: Signatures) -> Ints:
    originals = _firsts(signatures.wordings)
    if not signatures.sketches.size:
        return originals
    sketches = signatures.sketches.astype(float)
    sketches /= np.sqrt(2 * sketches.var(axis=0).sum()) + 1e-4  # above any error of rounding

    # A text that comes with several vectors, or is blank, is only a placeholder for them.
    same_text = _firsts(signatures.texts)
    has_other_vector = signatures.contents != signatures.contents[same_text]
    is_placeholder = _sharing(same_text, _repeats(same_text), np.flatnonzero(has_other_vector))
    is_placeholder |= signatures.texts == BLANK_DIGEST
    is_far = np.linalg.norm(sketches - sketches[originals], axis=1) > _CLOSE

    rows = np.flatnonzero(is_placeholder | is_far)
    _, distinct = np.unique(signatures.contents[rows], return_index=True)
    rows = rows[np.sort(distinct)]
    points = np.column_stack([sketches[rows], originals[rows]])  # other wordings are far away
    originals[rows] = rows[_leaders(points, _ALL_BUT_EQUAL)]
    return originals


def _leaders(points: Floats, radius: float) -> Ints:
    """(points,): in turn, each point that has no leader leads the others within `radius` of it.

    So a slow drift, as in the frames of a film, makes many groups and not one chain.
    """
    tree = spatial.KDTree(points, balanced_tree=False)
    leaders = np.arange(len(points))
    is_free = np.ones(len(points), bool)
    # Searches within a crowd are slow. Going by blocks, its first leader spares the rest theirs.
    for start in range(0, len(points), _BLOCK):
        block = start + np.flatnonzero(is_free[start : start + _BLOCK])
        distances, _ = tree.query(points[block], k=2, distance_upper_bound=radius)
        for point in block[np.isfinite(distances[:, 1])]:  # the nearest is the point itself
            if is_free[point]:
                neighbours = np.array(tree.query_ball_point(points[point], radius))
                leaders[neighbours[is_free[neighbours]]] = point
                is_free[neighbours] = False
    return leaders


def _firsts(keys: Ints) -> Ints:
    """(documents,): the first row that has the same key."""
    _, firsts, distinct = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[distinct].astype(np.int32)


def _repeats(originals: Ints) -> Ints:
    return np.flatnonzero(originals != np.arange(len(originals)))


def _sharing(originals: Ints, repeats: Ints, rows: Ints) -> Mask:
    """(documents,): which have the same original as any of these rows.

    Only the `repeats` are not their own originals, and they are usually few.
    """
    marks = arrays.mask(originals[rows], len(originals))
    marks[repeats] = marks[originals[repeats]]
    return marks
