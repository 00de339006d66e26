"""The review list, and the corpus split by a field."""

import re
from urllib.parse import urljoin

import pytest

from tests.support import pages, screening, texts
from tests.support.pages import AWKWARD, cases, plain

REVIEW, FIELDS = "/status/review", "/status/fields"


def follow(api, markup, words, path=REVIEW):
    return api.send("GET", urljoin(path, pages.address(markup, words))).text


def ids(markup):
    return re.findall(r"Decide document (\S+)", plain(markup))


@pytest.fixture
def rows(api):
    """d0 and d2 have wrong labels. d30 to d53 have conflicts, in which the right label counts."""
    rows = texts.documents(120)
    for at, row in enumerate(rows):
        row["meta"] = {AWKWARD: AWKWARD if at < 31 else "other"}
    api.register(rows)
    screening.post(api, [row | {"label": "food"} for row in rows[30:54:2]], annotator="cyd")
    screening.post(api, [row | {"label": "sport"} for row in rows[31:54:2]], annotator="cyd")
    screening.post(api, rows, annotator="ann")
    screening.post(api, rows[20:], annotator="bob")
    screening.post(api, [row | {"label": "food"} for row in rows[:4:2]], annotator="ann")
    return rows


def test_wrong_labels_come_before_settled_conflicts_and_every_page_can_be_reached(api, rows):
    front = pages.get(api)
    assert ["Suspect" in case for case in cases(front)] == [True, True, False]
    assert "Check 26 labels that may be wrong" in pages.steps(front)

    first = follow(api, front, "Open the review list", "/")
    second = follow(api, first, "Next")
    assert (len(ids(first)), len(ids(second)), "Next" in second) == (20, 6, False)
    assert set(ids(first) + ids(second)) == {i["id"] for i in api.every("/corpora/c/review")}
    assert ids(pages.get(api, REVIEW, page=9)) == ids(second)
    assert sorted(ids(follow(api, first, "Suspects"))) == ["d0", "d2"]

    assert re.search(r"Counts now food Cross-check sport \d+% sure", plain(cases(first)[0]))
    assert re.search(r"Counts now (\w+) Votes cyd: \w+ ann: \1 bob: \1", plain(cases(second)[-1]))


def test_a_field_splits_the_corpus_and_leads_to_its_part_of_the_review_list(api, rows):
    split = follow(api, pages.get(api, FIELDS), "<bdi>&lt;b&gt;it", FIELDS)
    assert [row[:3] for row in pages.rows(split)] == [[AWKWARD, "31", "31"], ["other", "89", "89"]]
    part = follow(api, split, "Open the list", FIELDS)
    assert sorted(ids(part)) == ["d0", "d2", "d30"]
    assert ids(follow(api, part, "Conflicts")) == ["d30"]
    assert "<b>it" not in split + part

    slip = api.send("GET", REVIEW, params={"where": "chanel=chat"})
    assert (slip.status_code, 'value="chanel=chat"' in slip.text) == (422, True)
    assert "No document has the field ‘chanel’" in plain(slip.text)


def test_a_few_labels_show_a_conflict_and_no_guess_at_what_is_wrong(api):
    api.register(texts.tagged(30), labelled=12, multi_label=True)
    api.post("/corpora/c/labels", {"labels": [{"id": "d1", "labels": [], "annotator": "a"}]})
    (case,) = cases(pages.get(api, REVIEW))
    assert "a: no class" in plain(case)
    assert "%" not in plain(case)

    api.post("/corpora/c/documents", {"documents": texts.tagged(30)})
    (case,) = cases(pages.get(api, REVIEW, kind="conflict"))
    assert "chance wrong" not in plain(case)  # which is not given between lists of classes


@pytest.mark.parametrize("length", [590, 700, 5000])
def test_a_long_text_can_be_read_to_its_end(api, length):
    text = " ".join(f"word{number}" for number in range(1000))[:length].strip()
    api.register([{"id": "long", "text": text, "label": "x"}], labelled=1)
    api.label("long", "y", annotator="a")
    parts = re.findall('<p class="text".*?</p>', pages.get(api, REVIEW))
    assert "".join(map(pages.text, parts)).replace("……", "") == text
