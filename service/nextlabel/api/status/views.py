"""The pages' routes."""

import math
from dataclasses import dataclass
from typing import Any, Self

from flask import Blueprint, Response, request

from nextlabel.api import context, problems
from nextlabel.api.context import caller, service
from nextlabel.api.schemas.filters import FilterQuerySchema
from nextlabel.api.status import commands, curves, overview, rendering, steps, tables, verdicts
from nextlabel.errors import Invalid, NotFound, listed
from nextlabel.learning.quality.audit.survey import FEWEST_HELD_OUT
from nextlabel.loop.corpus import corpora
from nextlabel.loop.corpus.corpora import Description
from nextlabel.loop.finding import catalogue
from nextlabel.loop.finding.query import Filter
from nextlabel.loop.reports import confusions, progress, review, triage
from nextlabel.store.records import Corpus

blueprint = Blueprint("status", __name__, template_folder="templates")

_MOST_CORPORA, _MOST_FIELDS = 200, 50
_CASES_A_PAGE, _CLASSES_A_PAGE = 20, 100
_LIMITS = {
    "FEWEST": tables.FEWEST,
    "FEWEST_HELD_OUT": FEWEST_HELD_OUT,
    "FEWEST_TO_DOUBT": triage.FEWEST_LABELS,
}


@dataclass(frozen=True)
class Pager:
    number: int  # from 1
    last: int
    part: slice

    @classmethod
    def of(cls, total: int, size: int) -> Self:
        """A list may have shrunk since the link was made, so past its end is its last page."""
        asked = request.args.get("page", "1")
        if not (asked.isdecimal() and len(asked) < 10 and int(asked)):
            raise Invalid("page: Must be a whole number from 1 up.")
        last = max(1, math.ceil(total / size))
        number = min(int(asked), last)
        return cls(number, last, slice(size * (number - 1), size * number))


@blueprint.get("/")
def front() -> Response:
    """Where one corpus stands, by default the newest, and what to do next."""
    visible = _visible()
    if not visible and not request.args.get("corpus"):
        return _welcome()
    facts = overview.of(service(), _chosen(visible))
    values = vars(facts) | {"steps": steps.of(facts), "annotators": tables.annotators(facts.team)}
    if facts.progress:
        classes = tables.classes(facts.progress, facts.confusions)
        values |= {
            "verdict": verdicts.of(facts, facts.progress),
            "n_held_out": facts.n_held_out,
            "classes": classes,
            "chart": curves.of(facts.progress),
        }
        if facts.confusions and not facts.corpus.multi_label:
            values["matrix"] = tables.matrix(classes, facts.confusions)
    # Each goal's template fills in the blocks of overview.html.
    return _page(f"goals/{facts.goal['kind']}.html", visible, **values)


@blueprint.get("/status/review")
def review_list() -> Response:
    visible = _visible()
    corpus = _chosen(visible)
    kind = request.args.get("kind") or None
    if kind and kind not in review.KINDS:
        raise Invalid(f"kind: Must be one of {listed(review.KINDS)}.")
    where = [each for each in request.args.getlist("where") if each.strip()]
    try:
        work = triage.worklist(service(), corpus, _filter(where))
    except Invalid as problem:  # most likely a slip in the page's own form
        page = _page_of(corpus, "review.html", visible, kind=kind, where=where, slip=str(problem))
        page.status_code = problem.status
        return page
    pager = Pager.of(len(work.serials(kind)), _CASES_A_PAGE)
    cases = triage.cases(service(), work, kind, pager.part)
    values = {"work": work, "kind": kind, "where": where, "pager": pager, "cases": cases}
    return _page_of(corpus, "review.html", visible, **values)


@blueprint.get("/status/classes")
def class_list() -> Response:
    visible = _visible()
    corpus = _chosen(visible)
    report = progress.report(service(), corpus)
    rows = tables.classes(report, confusions.report(service(), corpus))
    pager = Pager.of(len(rows), _CLASSES_A_PAGE)
    return _page_of(corpus, "classes.html", visible, progress=report, classes=rows, pager=pager)


@blueprint.get("/status/fields")
def field_list() -> Response:
    visible = _visible()
    corpus = _chosen(visible)
    values: dict[str, Any] = {"fields": catalogue.fields(service(), corpus)[:_MOST_FIELDS]}
    if field := request.args.get("by"):
        values["progress"] = progress.report(service(), corpus, by=field)
    return _page_of(corpus, "fields.html", visible, **values)


def _filter(where: list[str]) -> Filter:
    if messages := FilterQuerySchema().validate({"where": where}):
        raise problems.invalid(messages)
    return Filter.parse(where)


def _welcome() -> Response:
    """A key that is limited to other corpora must not be told that there are none."""
    if (limit := caller().corpora) is None:
        return _page("welcome.html", [], steps=[steps.start()])
    page = _page("no_such_corpus.html", [], limit=limit)
    page.status_code = NotFound.status
    return page


def _visible() -> list[Description]:
    return corpora.page(service(), caller(), _MOST_CORPORA).items


def _chosen(visible: list[Description]) -> Corpus:
    """The one that is named, or else the default, or else the newest."""
    names = [each.name for each in sorted(visible, key=lambda c: (c.name != "example", c.created))]
    usual = service().settings.default_corpus
    if usual not in names:
        usual = names[-1] if names else ""
    return context.corpus(request.args.get("corpus") or usual)


def _page_of(corpus: Corpus, template: str, visible: list[Description], **values: Any) -> Response:
    described = corpora.describe(service(), corpus)
    return _page(template, visible, corpus=described, is_example=corpus.example, **values)


def _page(template: str, visible: list[Description], **values: Any) -> Response:
    return rendering.page(template, corpora=visible, commands=commands, **_LIMITS, **values)
