"""The read-only status page: HTML from the server, with no script and no outside asset."""

from typing import Any

from flask import Blueprint, Response, render_template, request

from nextlabel.api import context
from nextlabel.api.context import caller, service
from nextlabel.api.status import curves, filters
from nextlabel.errors import Conflict, Unavailable
from nextlabel.loop.corpus import corpora
from nextlabel.loop.reports import annotators, progress, review, teachers

blueprint = Blueprint("status", __name__, template_folder="templates")
for _name, _filter in filters.FILTERS.items():
    blueprint.add_app_template_filter(_filter, _name)

_MOST_CORPORA, _MOST_ANNOTATORS, _MOST_REVIEWS = 200, 100, 10
# Should escaping ever fail, a text still could not run or fetch anything.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


@blueprint.get("/")
def page() -> Response:
    """One corpus in full, by default the newest, beside a list of them all."""
    listed = corpora.page(service(), caller(), _MOST_CORPORA).items
    newest = max(listed, key=lambda each: (each.name != "example", each.created), default=None)
    default = service().settings.default_corpus
    usual = default if any(each.name == default for each in listed) else newest and newest.name
    name = request.args.get("corpus") or usual
    details = _details(name) if name else {}
    # Each goal's template fills in the blocks of page.html.
    template = f"goals/{details['goal']['kind']}.html" if details else "page.html"
    html = render_template(template, corpora=listed, **details)
    return Response(html, headers={"Content-Security-Policy": _POLICY, "Cache-Control": "no-store"})


def _details(name: str) -> dict[str, Any]:
    corpus = context.corpus(name)
    described = corpora.describe(service(), corpus)
    found: dict[str, Any] = {
        "corpus": described,
        "goal": described.goal | {"wanted": corpus.goal.level},
        "team": annotators.report(service(), corpus, _MOST_ANNOTATORS),
    }
    found["teachers"] = teachers.report(service(), corpus).items
    if described.status != "ready" or not corpus.documents:
        return found
    try:
        report = progress.report(service(), corpus)
        doubts = review.page(service(), corpus, _MOST_REVIEWS)
    except (Conflict, Unavailable) as problem:
        return found | {"problem": str(problem)}
    chart = curves.of(report)
    return found | {"progress": report, "goal": report.goal, "chart": chart, "review": doubts}
