"""The pages' routes."""

import math
from dataclasses import dataclass
from typing import Any, Self

from flask import Blueprint, Response, request
from marshmallow import fields

from nextlabel.api import context, problems
from nextlabel.api.context import caller, service
from nextlabel.api.schemas.filters import FilterQuerySchema
from nextlabel.api.status import commands, curves, overview, rendering, steps, tables, verdicts
from nextlabel.errors import Invalid, NotFound, listed
from nextlabel.learning.quality.audit.survey import FEWEST_HELD_OUT
from nextlabel.loop.corpus import corpora
from nextlabel.loop.finding import catalogue
from nextlabel.loop.finding.query import Filter
from nextlabel.loop.reports import progress
from nextlabel.loop.reports.reviewing import review, triage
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


@blueprint.before_request
def welcome() -> Response | None:
    """In place of any page, while there is no corpus to show."""
    if request.method == "OPTIONS" or request.args.get("corpus"):
        return None
    if any(map(caller().sees, service().truth.names())):
        return None
    if (limit := caller().corpora) is not None:  # and so there may be others that it cannot see
        return _page("no_such_corpus.html", NotFound.status, limit=limit)
    return _page("welcome.html", steps=[steps.start()])


@blueprint.get("/")
def front() -> Response:
    """Where one corpus stands, by default the newest, and what to do next."""
    facts = overview.of(service(), _chosen(), fresh=_wants_fresh())
    values: dict[str, Any] = vars(facts) | {"steps": steps.of(facts)}
    values["annotators"] = tables.annotators(facts.team)
    if facts.progress:
        classes, confusions = tables.classes(facts.progress), facts.progress.confusions
        values |= {
            "verdict": verdicts.of(facts, facts.progress),
            "n_held_out": facts.n_held_out,
            "classes": classes,
            "confusions": confusions,
            "chart": curves.of(facts.progress),
        }
        if confusions and not facts.corpus.multi_label:
            values["matrix"] = tables.matrix(classes, confusions)
    # Each goal's template fills in the blocks of overview.html.
    return _page(f"goals/{facts.goal['kind']}.html", **values)


@blueprint.get("/status/review")
def review_list() -> Response:
    corpus = _chosen()
    kind = request.args.get("kind") or None
    if kind and kind not in review.KINDS:
        raise Invalid(f"kind: Must be one of {listed(review.KINDS)}.")
    where = [each for each in request.args.getlist("where") if each.strip()]
    asked = {"kind": kind, "where": where}
    try:
        work = triage.worklist(service(), corpus, _filter(where))
    except Invalid as problem:  # most likely a slip in the page's own form
        return _page_of(corpus, "review.html", status=problem.status, slip=str(problem), **asked)
    pager = Pager.of(len(work.serials(kind)), _CASES_A_PAGE)
    cases = triage.cases(service(), work, kind, pager.part)
    return _page_of(corpus, "review.html", work=work, pager=pager, cases=cases, **asked)


@blueprint.get("/status/classes")
def class_list() -> Response:
    corpus = _chosen()
    report = progress.report(service(), corpus, fresh=_wants_fresh())
    rows = tables.classes(report)
    pager = Pager.of(len(rows), _CLASSES_A_PAGE)
    return _page_of(corpus, "classes.html", progress=report, classes=rows, pager=pager)


@blueprint.get("/status/fields")
def field_list() -> Response:
    corpus = _chosen()
    values: dict[str, Any] = {"fields": catalogue.fields(service(), corpus)[:_MOST_FIELDS]}
    if field := request.args.get("by"):
        values["progress"] = progress.report(service(), corpus, by=field)
    return _page_of(corpus, "fields.html", **values)


def _wants_fresh() -> bool:
    """As `fresh` on /progress."""
    return request.args.get("fresh") in fields.Boolean.truthy


def _filter(where: list[str]) -> Filter:
    if messages := FilterQuerySchema().validate({"where": where}):
        raise problems.invalid(messages)
    return Filter.parse(where)


def _newest_first() -> list[str]:
    """The names of the corpora that the caller may see. The demo comes last."""
    truth = service().truth
    found = filter(None, map(truth.find, filter(caller().sees, truth.names())))
    return [each.name for each in sorted(found, key=lambda each: (each.example, -each.created))]


def _chosen() -> Corpus:
    """The one that is named, or else the default, or else the newest."""
    if not (name := request.args.get("corpus")):
        names, default = _newest_first(), service().settings.default_corpus
        name = default if default in names else next(iter(names), None)
    return context.corpus(name)


def _page_of(corpus: Corpus, template: str, **values: Any) -> Response:
    described = corpora.describe(service(), corpus)
    return _page(template, corpus=described, is_example=corpus.example, **values)


def _page(template: str, status: int = 200, **values: Any) -> Response:
    visible = corpora.page(service(), caller(), _MOST_CORPORA).items
    page = rendering.page(template, corpora=visible, commands=commands, **_LIMITS, **values)
    page.status_code = status
    return page
