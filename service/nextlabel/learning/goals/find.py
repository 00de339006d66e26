"""`find`: having people see most of the corpus's documents of one class."""

from dataclasses import dataclass

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.goals.base import EXHAUSTED, Assessment, Criteria, Goal, Stopping
from nextlabel.learning.goals.project import Project
from nextlabel.learning.quality.evaluation import LEVEL, Interval
from nextlabel.learning.quality.stopping import recall, screening
from nextlabel.learning.quality.wording import counted, percent, percent_rounded_down
from nextlabel.learning.text.words import BLANK_DIGEST

_MOST_POINTS = 100


@dataclass(frozen=True)
class Point:
    read: int
    found: int


@dataclass(frozen=True)
class Search:
    found: int
    read: int
    unread: int
    screened: int  # of those read, how many the ranking chose
    passed_over: int  # of the unread, how many count as missed
    copies: int  # of the unread, how many are blank or repeat a text that was read
    odds: float  # under the hypothesis that sets the lower bound
    recall: Interval | None
    reason: str | None
    curve: list[Point]


class Find(Goal):
    kind = "find"
    has_target = True
    level_name = "recall"
    usual_level = 0.95
    strategy = "relevant"
    audit_share = 0
    is_about_corpus = True
    needs_lease_order = True

    def assess(self, project: Project, criteria: Criteria) -> Assessment:
        search = project.cached("search", Search, lambda: self._search(project))
        return Assessment(EXHAUSTED if project.is_exhausted else self._advise(search), search)

    def _search(self, project: Project) -> Search:
        index, labels = project.model.index, project.model.labels
        order = project.order[project.is_own_label[project.order]]
        is_target = labels.meant()[order, self.target]
        history = screening.History.of(labels.rows[order], is_target, project.times[order])

        # Blanks, and copies of texts that were read, are offered last and hold nothing new.
        is_new = project.open_rows & ~index.rows.copies.near(labels.rows)
        is_new &= index.digests != BLANK_DIGEST
        unread = np.flatnonzero(is_new & ~arrays.mask(project.skipped_rows, len(index)))
        is_screened = screening.screened(index, history, unread)
        in_urn = len(unread) - len(screening.overdue(index, history, is_screened, unread))
        passed_over = int(is_new.sum()) - in_urn + project.n_unbuilt

        reading = recall.Reading(history.read, history.found, is_screened, in_urn)
        name = project.class_names[self.target]
        interval = recall.interval(reading, passed_over) if is_target.any() else None
        reason = None
        if not interval:
            reason = f"No document of {name!r} has been found yet. Search for one, and label it."
        elif len(unread) and not is_screened.any() and not self._is_reached(interval):
            interval = None
            reason = (
                "Recall cannot be told from these labels, as none came from screening. "
                "Label a document of another class if there is none, and then batches from /select."
            )
        return Search(
            found=int(is_target.sum()),
            read=len(order),
            unread=int(project.open_rows.sum()) + project.n_unbuilt,
            screened=int(history.read @ is_screened),
            passed_over=passed_over,
            copies=int(project.open_rows.sum() - is_new.sum()),
            odds=recall.odds(reading, recall.most_missed(reading) + 1),
            recall=interval,
            reason=reason,
            curve=_curve(history),
        )

    def _is_reached(self, interval: Interval) -> bool:
        return interval.low >= (self.level or 1)

    def _advise(self, search: Search) -> Stopping:
        if not search.recall:
            return Stopping("too_early", search.reason or "")
        wanted = percent(self.level or 1)
        bound = percent_rounded_down(search.recall.low)
        if not self._is_reached(search.recall):
            why = (
                f"With {search.found:,} found in {search.read:,} read, recall is at least {bound} "
                f"at {LEVEL:.0%} confidence, and {wanted} is wanted."
            )
            if search.passed_over:
                why += (
                    f" That counts as missed the {search.passed_over:,} that screening has passed "
                    "over: those skipped, added lately, filtered out or still leased."
                )
            return Stopping("continue", why)
        return Stopping("stop", _statement(search, wanted, bound))


def _statement(search: Search, wanted: str, bound: str) -> str:
    """For the methods section of a paper."""
    counts = (
        f"We read {search.read:,} of {search.read + search.unread:,} documents and found "
        f"{search.found:,} relevant"
    )
    copies = ""
    if search.copies:
        left_out = counted(search.copies, "duplicate or blank", "duplicates or blanks")
        copies = f", not counting {left_out}"
    if not search.screened or search.unread == search.copies + search.passed_over:
        return f"{counts}, so recall is at least {bound} whatever the others are{copies}."
    return (
        f"{counts}, screening {search.screened:,} in the order of an active-learning ranking, and "
        f"stopped when a biased-urn test (after Callaghan and Müller-Hansen 2020) rejected a "
        f"recall below {wanted} at the {1 - LEVEL:.0%} level, with a lower bound of {bound}"
        f"{copies}; it assumed that up to {recall.STRAGGLERS} missed documents were "
        f"{search.odds:.1f} times as likely to be read as any other, and the rest no less likely."
    )


def _curve(history: screening.History) -> list[Point]:
    """From nothing to now, at the ends of batches."""
    found = np.append(0, np.cumsum(history.is_target))
    last = len(history.edges) - 1
    some = np.linspace(0, last, min(last + 1, _MOST_POINTS)).round().astype(int)
    return [Point(read, int(found[read])) for read in history.edges[some].tolist()]
