"""Which documents a team labels to measure by, rather than to learn from.

Each text has a random key in [0, 1), made from its digest. The keys need no storage, are the same
on every replica and for copies of a text, and are fixed before any model could have a say in them.
"""

import math
from collections.abc import Mapping

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.text.words import BLANK_DIGEST, text_digest

_LEAST_REACH = 1e-12
_MOST_MISSING = 0.05


def random_keys(digests: Ints, draw: str) -> Floats:
    """(texts,), from their digests. Each `draw` has keys of its own."""
    mixed = (digests + text_digest(f"draw {draw}")) * (text_digest(f"mix {draw}") | 1)
    keys: Floats = (mixed.view(np.uint64) >> np.uint64(11)) / 2.0**53
    return keys


def audits_due(share: float, issued: int, held_out: int, n: int) -> int:
    """How many of the next `n` documents go to the audit, when `issued` have gone out before.

    Remainders carry over, so that batches of one have their share too. None is due while a test
    set makes up the share.
    """
    before, after = (math.floor(round(share * count, 6)) for count in (issued, issued + n))
    return max(0, after - max(before, held_out))


def first_drawn(rows: Ints, digests: Ints, keys: Floats, n: int) -> Ints:
    """(up to n,): the distinct, non-blank texts with the lowest `keys`, which is (documents,)."""
    rows = rows[digests[rows] != BLANK_DIGEST]
    _, by_key = np.unique(keys[rows], return_index=True)
    drawn: Ints = rows[by_key[:n]]
    return drawn


def reaches(recorded: Mapping[int, float], serials: Ints, keys: Floats) -> Floats:
    """(audit,): each document would have been drawn with any lower key, so this was its chance.

    Only uneven draws are `recorded`, by serial number. Even ones reached as far as their last key.
    """
    is_even = np.array([serial not in recorded for serial in serials.tolist()], bool)
    even_reach = keys[is_even].max(initial=_LEAST_REACH)
    return np.array([recorded.get(serial, even_reach) for serial in serials.tolist()])


def in_turn(keys: Floats, is_missing: Mask) -> float:
    """The highest key up to which a population's texts are a fair sample. Both are (texts,).

    A draw under a filter passes over the texts outside it, which are then missing. All the texts
    below some key are a random sample, whichever draws took them. A few may be missing even so, or
    one that an annotator is slow to label would hold up the rest.
    """
    distinct, firsts = np.unique(keys, return_index=True)
    is_fair = is_missing[firsts].cumsum() <= _MOST_MISSING * np.arange(1, len(firsts) + 1)
    return float(distinct[is_fair].max(initial=-1))
