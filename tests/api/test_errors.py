import re

import pytest

from nextlabel import errors
from nextlabel.encoders import EncoderError
from tests.support import ROOT, texts

LABELS = "/corpora/c/labels"


def test_the_manual_lists_every_type_with_its_status():
    page = (ROOT / "docs/reference/errors.md").read_text("utf-8")
    listed = re.findall(r"^\| (\d+) \| `([\w-]+)` \|", page, re.MULTILINE)
    kinds = [each for each in vars(errors).values() if isinstance(each, type)]
    problems = [each for each in kinds if "kind" in vars(each)]
    problems += [EncoderError("", is_transient=each) for each in (False, True)]
    assert sorted(listed) == sorted((str(each.status), each.kind) for each in problems)
    assert len({kind for _, kind in listed}) == len(listed)


def test_each_kind_of_problem_has_its_type(api):
    api.register(texts.documents(10), labelled=4, classes=["food", "sport"])
    api.register([], name="other")
    answers = "/corpora/c/teachers/m/answers"
    cases = [
        ("not-found", "GET", "/nowhere", None),
        ("wrong-method", "PUT", "/corpora", None),
        ("malformed", "POST", "/corpora", b"{"),
        ("unknown-corpus", "GET", "/corpora/x", None),
        ("unknown-teacher", "GET", answers, None),
        ("name-taken", "POST", "/corpora", {"name": "c"}),
        ("id-taken", "POST", "/corpora/c/documents", {"documents": [{"id": "d0", "text": "x"}]}),
        ("class-in-use", "PATCH", "/corpora/c", {"classes": ["food"]}),
        ("rows-disagree", "POST", LABELS, b"id,label\nd7,food\nd7,sport\n"),
        ("unknown-class", "POST", LABELS, {"labels": [{"id": "d0", "label": "x"}]}),
        ("unknown-class", "POST", answers, {"answers": [{"id": "d0", "label": "x"}]}),
        ("unknown-class", "GET", "/select?corpus=c&strategy=relevant&target=x", None),
        ("unknown-document", "POST", LABELS, {"labels": [{"id": "x", "label": "food"}]}),
        ("unknown-document", "GET", "/predict?corpus=c&id=x", None),
        ("unclear-column", "POST", "/corpora/c/documents?text_column=x", b"a,b\n1,2\n"),
        ("ambiguous-corpus", "GET", "/select", None),
        ("invalid", "GET", "/select?n=0", None),
    ]
    for kind, method, path, body in cases:
        problem = api.send(
            method, path, **{"data" if isinstance(body, bytes) else "json": body}
        ).json
        assert problem["type"] == f"urn:nextlabel:{kind}", problem


@pytest.mark.parametrize("key", [None, "wrong"])
def test_a_missing_key_and_a_wrong_one_differ(replica, key):
    problem = replica(admin_key="right").using(key).call("GET", "/corpora", status=[401])
    assert problem["type"] == f"urn:nextlabel:{'unknown' if key else 'missing'}-key"


def test_every_parameter_that_takes_one_value_refuses_two(api):
    api.register(texts.documents(10), labelled=4)
    before, checked = api.everything(), 0
    for path, operations in api.get("/openapi.json")["paths"].items():
        operations.pop("parameters", None)
        for method, operation in operations.items():
            for parameter in operation.get("parameters", []):
                if parameter["in"] == "query" and parameter["schema"].get("type") != "array":
                    twice = {parameter["name"]: ["1", "3"]}
                    url = path.format(name="c", teacher="m")
                    problem = api.send(method.upper(), url, params=twice).json
                    assert problem["type"] == "urn:nextlabel:repeated-parameter", (url, twice)
                    assert problem["errors"][0]["field"] == parameter["name"]
                    checked += 1
    assert checked > 50
    assert api.everything() == before
