"""All that the front page says of one corpus, gathered from the reports."""

from dataclasses import dataclass, replace
from typing import Any

from nextlabel.errors import Conflict, Unavailable
from nextlabel.loop.classes.names import Answer
from nextlabel.loop.corpus import corpora
from nextlabel.loop.corpus.corpora import Description
from nextlabel.loop.models import predicting
from nextlabel.loop.models.predicting import PredictOptions
from nextlabel.loop.reports import annotators, progress, teachers
from nextlabel.loop.reports.annotators import Team
from nextlabel.loop.reports.figures import remaining
from nextlabel.loop.reports.figures.remaining import Remaining
from nextlabel.loop.reports.progress import Progress
from nextlabel.loop.reports.reviewing import triage
from nextlabel.loop.reports.reviewing.triage import Case
from nextlabel.loop.reports.teachers import TeacherFigures
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus

_MOST_ANNOTATORS = 10_000
_MOST_CASES = 3


@dataclass(frozen=True)
class Overview:
    corpus: Description
    is_example: bool
    goal: dict[str, Any]  # with its figures, if there is `progress`
    remaining: Remaining
    team: Team
    teachers: list[TeacherFigures]
    # The others need a model, which needs documents and their build.
    problem: str | None = None  # why there is none even so
    progress: Progress | None = None
    cases: tuple[Case, ...] = ()  # the top of the review list
    n_cases: int = 0
    guess: Answer | None = None  # the model's, for the first of the remaining documents

    @property
    def n_held_out(self) -> int:
        """Those that can measure the goal. A test set says nothing of the corpus's own texts."""
        if not self.progress:
            return 0
        return self.progress.audit + (0 if self.goal["kind"] == "complete" else self.progress.test)


def of(service: Service, corpus: Corpus, *, fresh: bool) -> Overview:
    described = corpora.describe(service, corpus)
    found = Overview(
        corpus=described,
        is_example=corpus.example,
        goal=described.goal | {"wanted": corpus.goal.level},
        remaining=remaining.report(service, corpus),
        team=annotators.report(service, corpus, _MOST_ANNOTATORS),
        teachers=teachers.report(service, corpus).items,
    )
    if described.status != "ready" or not corpus.documents:
        return found
    try:
        report = progress.report(service, corpus, fresh=fresh)
        work = triage.worklist(service, corpus)
        guess = _guess(service, corpus, found.remaining)
    except (Conflict, Unavailable) as problem:
        return replace(found, problem=str(problem))
    return replace(
        found,
        goal=report.goal,
        progress=report,
        cases=tuple(triage.cases(service, work, None, slice(_MOST_CASES))),
        n_cases=len(work.serials(None)),
        guess=guess,
    )


def _guess(service: Service, corpus: Corpus, left: Remaining) -> Answer | None:
    if not left.first:
        return None
    predicted = predicting.for_ids(service, corpus, [left.first.id], PredictOptions())
    return None if predicted.cold_start else predicted.items[0].answer
