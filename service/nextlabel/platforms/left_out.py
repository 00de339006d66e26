"""Telling the operator what a server refused."""

import logging
from collections.abc import Mapping

from nextlabel.errors import listed

log = logging.getLogger(__name__)

MISFIT = "It has a choice that is no class, or several where the project takes one."


def warn_left_out(what: str, reasons: Mapping[str, str]) -> None:
    """One line for any number of refusals, given by the name of what was refused."""
    if reasons:
        first = next(iter(reasons.values()))
        log.warning("%s: %d (%s). %s", what, len(reasons), listed(reasons, 5), first)
