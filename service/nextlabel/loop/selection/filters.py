"""Filters on the candidates. Each gives a mask over the index's rows of those that it withholds."""

import numpy as np

from nextlabel.learning.arrays import Mask, mask
from nextlabel.loop.selection.request import BatchRequest


def unwanted(request: BatchRequest) -> Mask:
    return ~request.passes


def skipped(request: BatchRequest) -> Mask:
    """Texts that this annotator has skipped or, if the caller names none, that anyone has."""
    skips = request.snapshot.fit.skips
    rows = [rows for who, rows in skips.items() if request.query.annotator in (None, who)]
    return request.snapshot.build.index.copies(np.concatenate([np.zeros(0, int), *rows]))


def leased(request: BatchRequest) -> Mask:
    build = request.snapshot.build
    rows = build.rows(np.array(list(request.holdings.leases), int))
    return mask(rows[rows >= 0], len(build.index))
