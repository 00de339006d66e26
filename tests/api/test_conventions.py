import gzip
import io

import pytest

from nextlabel.learning.selection.strategies import STRATEGIES
from tests.support import texts


@pytest.mark.parametrize(
    ("status", "method", "path", "body", "cause"),
    [
        (404, "GET", "/nowhere", None, "no route '/nowhere'"),
        (404, "GET", "/corpora/%00%7B", None, "no corpus"),
        (404, "GET", "/select?corpus=other", None, "no corpus 'other'"),
        (405, "DELETE", "/corpora/c/labels", None, "takes GET, HEAD, OPTIONS, POST"),
        (400, "POST", "/corpora", b"", "empty"),
        (400, "POST", "/corpora", b"{'name': 1}", "not valid JSON"),
        (400, "POST", "/corpora", b'{"name": 1e999}', "not valid JSON"),
        (400, "POST", "/corpora", b'{"name": ' + b"9" * 5000 + b"}", "not valid JSON"),
        (422, "POST", "/corpora", b"[]", "body: Invalid input type"),
        (422, "POST", "/corpora", b"null", "body: Invalid input type"),
        (422, "GET", "/select?n=0", None, "n: Must be from 1 to 50,000"),
        (422, "GET", "/select?n=many", None, "n: Not a valid integer"),
        (422, "GET", "/select?strategy=best", None, "auto, margin"),
        (422, "GET", "/select?stratgy=bng", None, "stratgy: Unknown field"),
        (422, "GET", "/select?strategy=bng&mu=nan", None, "mu:"),
        (422, "GET", "/select?strategy=entropy&mu=1", None, "Only for the strategies bng, graph"),
        (422, "POST", "/corpora/c/labels/delete?annotator=a", {"ids": ["d0"]}, "annotator: Unk"),
        (422, "DELETE", "/corpora/c?id=d0", None, "id: Unknown field"),
        (422, "GET", "/select?seed=-1", None, "seed:"),
        (422, "GET", "/predict?propagate=maybe", None, "propagate:"),
        (422, "GET", "/predict?id=d0&text=a", None, "not both"),
        (422, "GET", "/predict?id=d0&id=x", None, "no document with id 'x'"),
        (422, "POST", "/predict", {}, "Give one of"),
        (422, "POST", "/predict", {"text": "a", "ids": []}, "Give one of"),
        (422, "POST", "/predict", {"texts": "a"}, "texts: Not a valid list"),
        (422, "GET", "/corpora?cursor=zz", None, "cursor:"),
        (422, "GET", "/corpora/c/documents?cursor=-1", None, "cursor:"),
        (422, "GET", "/corpora/c/labels?cursor=1.x", None, "cursor:"),
        (422, "GET", "/corpora/c/words?limit=10001", None, "limit: Must be from 1 to 10,000"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_bad_input_gets_a_problem_that_names_its_cause(api, status, method, path, body, cause):
    api.register(texts.documents(10), labelled=4)
    before = api.everything()
    response = api.send(method, path, **{"data" if isinstance(body, bytes) else "json": body})
    assert (response.status_code, response.mimetype) == (status, "application/problem+json")
    assert cause in response.json["detail"]
    assert api.everything() == before


@pytest.mark.parametrize("content_type", [None, "application/x-www-form-urlencoded", "text/plain"])
def test_json_is_read_whatever_its_content_type(api, content_type):
    response = api.send("POST", "/corpora", data=b'{"name": "c"}', content_type=content_type)
    assert (response.status_code, response.location) == (201, "/corpora/c")


def test_a_body_past_the_limit_is_refused_however_it_is_sent(replica):
    api = replica(max_body_mb=1)
    path = "/corpora/c/documents"
    lines = b'{"text": "12"}\n' * 70_000
    api.post("/corpora", {"name": "c"})
    chunked = {"wsgi.input_terminated": True, "CONTENT_LENGTH": ""}
    for options in [
        {"data": lines},
        {"data": gzip.compress(lines)},
        {"data": {"file": (io.BytesIO(lines), "a.jsonl")}},
        {"data": lines, "environ_overrides": chunked},
    ]:
        problem = api.send("POST", path, **options).json
        assert problem["status"] == 413
        assert "NEXTLABEL_MAX_BODY_MB" in problem["detail"]
    assert api.every(path) == []


def test_strategies_are_described(api):
    items = {item["name"]: item for item in api.get("/strategies")["items"]}
    assert list(items) == list(STRATEGIES)
    assert [option["name"] for option in items["bng"]["options"]] == ["mu"]
    assert sum(item["default"] for item in items.values()) == 1


@pytest.mark.parametrize("path", ["/select", "/corpora/c/rounds", "/corpora/c/build"])
def test_a_body_that_would_be_ignored_is_refused(api, path):
    api.register(texts.documents(2))
    assert "no body" in api.refusal(422, "POST", path, {"n": 1, "annotator": "a"})
    assert api.every("/corpora/c/leases") == []
    api.post(path, {})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_a_json_body_may_be_in_any_unicode_encoding(api, encoding):
    body = '{"name": "c", "classes": ["阴天"]}'.encode(encoding)
    assert api.post("/corpora", body)["classes"] == ["阴天"]


@pytest.mark.parametrize("damage", [b"\xe9", b"\xed\xa0\x80"])
def test_a_json_body_that_is_not_unicode_is_refused_with_the_way_out(api, damage):
    assert "Save it as UTF-8" in api.refusal(400, "POST", "/corpora", b'{"name": "%b"}' % damage)
