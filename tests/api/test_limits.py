"""What users bring fits, and what passes a limit is refused before it takes much memory."""

import gzip
import tracemalloc

import pytest

from tests.support import texts


def test_a_text_of_1_mb_and_1000_classes_fit(api):
    rows = [row | {"label": f"k{i}"} for i, row in enumerate(texts.noise(1100))]
    api.register([*rows, {"id": "long", "text": "w1 w2, not w3. " * 70_000}], labelled=1000)
    assert len(api.selected(n=101, strategy="mgl")) == 101
    assert len(api.post("/predict", {"ids": ["long"]})["items"][0]["probabilities"]) == 1000


def refusal_and_peak(api, method, path, body):
    api.refusal(413, method, path, body)  # the first may load chardet's tables, which stay
    tracemalloc.start()
    try:
        return api.refusal(413, method, path, body), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: gzip.compress(b" " * 1_000_000) * 1000, "Unzipped"),
        (lambda: b"[" + b"[]," * 1_100_000 + b"[]]", "of `[` and `{`"),
        (lambda: gzip.compress(b"[" + b"[0.5,0.5,0.5,0.5,0.5]," * 500_000), "2,000,000 commas"),
        (lambda: gzip.compress(b"id\n" * 5_000_000), "2,000,000 lines"),
        (lambda: b'"a"\n' * 500_000, "NEXTLABEL_MAX_DOCUMENTS"),
    ],
    ids=["gzip", "arrays", "values", "lines", "rows"],
)
def test_a_small_body_cannot_claim_much_memory(replica, make, limit):
    api = replica(max_body_mb=20, max_documents=1000)
    api.post("/corpora", {"name": "c"})
    detail, peak = refusal_and_peak(api, "POST", "/corpora/c/documents", make())
    assert limit in detail
    assert peak < 16e6


def many_ids(count, encoding="utf-8"):
    return gzip.compress(('{"ids": [' + '"d1",' * count + '"d1"]}').encode(encoding), 1)


def test_a_list_that_is_too_long_is_refused_before_it_is_unzipped(api):
    detail, peak = refusal_and_peak(api, "POST", "/predict", many_ids(2_000_000))
    assert "limit of 2,000,000 items" in detail
    assert peak < 8e6


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_every_route_has_the_limit_on_a_list(replica, monkeypatch, encoding):
    monkeypatch.setattr("nextlabel.formats.sizes.MAX_ITEMS", 1000)
    api = replica(max_documents=1000)
    api.post("/corpora", {"name": "c"})
    routes = [
        (method.upper(), path.replace("{name}", "c"))
        for path, operations in api.get("/openapi.json")["paths"].items()
        for method in operations.keys() & {"post", "patch"}
        if "413" in operations[method]["responses"]
    ]
    assert len(routes) >= 15
    for method, path in routes:
        assert "limit of 1,000 items" in api.refusal(413, method, path, many_ids(1000, encoding))


@pytest.mark.parametrize(
    ("body", "limit"),
    [
        ({"tasks": [{}] * 100_001, "label_config": ""}, "100,000 tasks"),
        ({"tasks": [], "label_config": "<a/>" * 500_001}, "2,000,000 characters"),
    ],
    ids=["tasks", "config"],
)
def test_label_studios_request_has_limits(api, body, limit):
    assert limit in api.refusal(413, "POST", "/corpora/c/label-studio/predict", body)


def test_a_text_is_measured_as_it_is_spelt_out_too(replica):
    api = replica(max_text_length=900)
    api.register(texts.documents(10))
    assert api.probabilities("ﬁ" * 900) == api.probabilities("\ufdfa" * 100) == {}
    detail = api.refusal(413, "POST", "/predict", {"text": "\ufdfa" * 101})
    assert "1,818 characters, over twice NEXTLABEL_MAX_TEXT_LENGTH" in detail


@pytest.mark.parametrize(
    "form", ['{{"documents": [{{"id": "{}", "text": "a"}}]}}', "id,text\n{},a"]
)
def test_a_new_id_has_a_limit_on_its_length(api, form):
    api.post("/corpora", {"name": "c"})
    detail = api.refusal(413, "POST", "/corpora/c/documents", form.format("i" * 1025).encode())
    assert "The id has 1,025 characters, and the limit is 1,024" in detail
    assert api.post("/corpora/c/documents", form.format("i" * 1024).encode())["added"] == 1


def test_no_other_route_stores_or_repeats_a_longer_id(api):
    long = "i" * 1025
    documents = {"documents": [{"id": long, "text": "a new text"}]}
    labelled = [{"id": long, "label": "food"}]
    api.register(texts.documents(4), labelled=2)
    before = api.everything()
    for status, method, path, body, query in [
        (413, "POST", "/corpora", {"name": "other", **documents}, {}),
        (413, "POST", "/select/stream", documents, {"add": True, "threshold": 0}),
        (422, "PATCH", "/corpora/c/documents", {"documents": [{"id": long}]}, {}),
        (422, "POST", "/corpora/c/labels", {"labels": labelled}, {}),
        (422, "POST", "/corpora/c/teachers/m/answers", {"answers": labelled}, {}),
        (422, "POST", "/predict", {"ids": [long]}, {}),
        (422, "GET", "/predict", None, {"id": long}),
    ]:
        assert len(api.refusal(status, method, path, body, **query)) < 200
    for kind in "documents", "labels", "leases":
        assert api.post(f"/corpora/c/{kind}/delete", {"ids": [long]})["deleted"] == 0
    assert api.everything() == before
