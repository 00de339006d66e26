"""Which documents a team labels to measure by, rather than to learn from.

Each text has a lot in [0, 1), from its digest. Lots need no storage, are the same on every replica
and for copies of a text, and are fixed before any model could have a say in them.
"""

import math

import numpy as np

from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.text.words import BLANK_DIGEST, text_digest


def random_keys(digests: Ints, draw: str) -> Floats:
    """Each `draw` has lots of its own."""
    mixed = (digests + text_digest(f"draw {draw}")) * (text_digest(f"mix {draw}") | 1)
    found: Floats = (mixed.view(np.uint64) >> np.uint64(11)) / 2.0**53
    return found


def audits_due(share: float, issued: int, held_out: int, n: int) -> int:
    """How many of the next `n` documents go to the audit, when `issued` have gone out before.

    Remainders carry over, so that batches of one have their share too. None is due while a test
    set makes up the share.
    """
    before, after = (math.floor(round(share * count, 6)) for count in (issued, issued + n))
    return max(0, after - max(before, held_out))


def first_drawn(rows: Ints, digests: Ints, own_lots: Floats, n: int) -> Ints:
    """The `n` distinct texts with the lowest lots, blanks aside."""
    rows = rows[digests[rows] != BLANK_DIGEST]
    drawn: Ints = rows[np.unique(own_lots[rows], return_index=True)[1][:n]]
    return drawn
