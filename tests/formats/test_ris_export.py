"""A review's result in RIS. The papers and the decisions are made up."""

import pytest

PATH, LABELS, EXPORT = "/corpora/c/documents", "/corpora/c/labels", "/corpora/c/export"
RECORDS = b"""TY  - CHAP
ID  - 1
T1  - Kettles
N2  - We boiled
water.
A1  - Doe, J.
A1  - Roe, R.
Y1  - 2021/03/04/
T2  - Kitchen science
JF  - The journal of kitchen science
KW  - water; hard
ZZ  - odd
N1  - Cited by 3
ER  -
TY  - JOUR
AB  - An abstract with no title.
ER  -
TY  - JOUR
TI  - A title with no abstract
ER  -
"""


def create(api, documents, classes=("included", "excluded"), **options):
    api.post("/corpora", {"name": "c", "classes": list(classes), **options})
    api.post(PATH, documents if isinstance(documents, bytes) else {"documents": documents})


def export(api, **params):
    response = api.send("GET", EXPORT, params={"format": "ris", **params})
    assert response.status_code == 200, response.text
    assert response.mimetype == "application/x-research-info-systems"
    return response.data


def records(api, **params):
    """The lines of each, but for its id and its end."""
    return [
        [line for line in record.splitlines() if not line.startswith("N1  - nextlabel_id: ")]
        for record in export(api, **params).decode().split("\r\nER  - \r\n\r\n")[:-1]
    ]


def decisions(api, **params):
    notes = [line for record in records(api, **params) for line in record if "ASReview" in line]
    return [note.removeprefix("N1  - ASReview_") for note in notes]


def test_every_field_and_decision_comes_back(api):
    create(api, RECORDS, ["relevant", "irrelevant"])
    first, second, _ = (document["id"] for document in api.every(PATH))
    given = [{"id": first, "label": "relevant"}, {"id": second, "label": "irrelevant"}]
    api.post(LABELS, {"labels": given})
    assert decisions(api) == ["relevant", "irrelevant", "not_seen"]
    assert records(api)[1] == [
        "TY  - JOUR",
        "AB  - An abstract with no title.",
        "N1  - ASReview_irrelevant",
    ]
    api.post("/corpora", {"name": "d"})
    api.post("/corpora/d/documents", export(api))
    for old, new in zip(api.every(PATH), api.every("/corpora/d/documents"), strict=True):
        assert (new["id"], new["text"], new["label"]) == (old["id"], old["text"], old["label"])
        assert new["meta"].pop("notes", [])[1:] == old["meta"].pop("notes", [])
        assert new["meta"] == old["meta"]


def test_no_earlier_decision_stays_beside_the_new_one(api):
    notes = [
        "<p>ASReview_irrelevant</p>",
        'RAYYAN-INCLUSION: {"A}"=>"Excluded"} | RAYYAN-LABELS: old | RAYYAN-EXCLUSION-REASONS: age',
        "nextlabel_label: excluded (irrelevant)",
        "Ask Kim",
    ]
    meta = {"notes": notes, "asreview_label": 0, "rayyan_exclusion_reasons": "age"}
    create(api, [{"text": "Kettles", "label": "relevant", "meta": meta}], ["relevant"])
    kept = ["N1  - ASReview_relevant", "N1  - RAYYAN-LABELS: old", "N1  - Ask Kim"]
    assert records(api) == [["TY  - JOUR", "TI  - Kettles", *kept]]


def test_the_columns_of_a_table_get_their_tags(api):
    create(
        api, b'Title,text,Authors,Year,type,ER,shelf\nKettles,Boiled.,"Doe, J; Roe, R",2021,x,y,3\n'
    )
    assert records(api) == [
        [
            *("TY  - JOUR", "TI  - Kettles", "AB  - Boiled."),
            *("AU  - Doe, J", "AU  - Roe, R", "PY  - 2021"),
            *("N1  - ASReview_not_seen", "N1  - nextlabel_text: abstract"),
            "N1  - ER: y | shelf: 3 | type: x",
        ]
    ]


@pytest.mark.parametrize(
    ("text", "meta"),
    [
        ("Kettles\n\nWe boiled.\nER  - \nTY  - JOUR\rN1  - ASReview_irrelevant\u2028AU  - X", {}),
        ("ER  - ", {"doi": "1\nER  - ", "a\nN1  - b": "ASReview_irrelevant"}),
        ("We boiled.", {"Title": "Kettles"}),
        ("Kettles", {"abstract": "We boiled."}),
    ],
    ids=["tags in the text", "tags in meta", "text is the abstract", "text is the title"],
)
def test_text_stays_text_and_the_export_is_a_file_of_labels(api, text, meta):
    id_ = "a <b>\u2028ER  - 5%"
    document = {"id": id_, "text": text, "label": "relevant", "meta": meta}
    create(api, [document], ["relevant", "irrelevant"])
    exported = export(api)
    tags = [line[:2] for line in exported.decode().splitlines()]
    assert (tags.count("TY"), tags.count("ER"), tags.count("AU")) == (1, 1, 0)
    api.post(f"{LABELS}/delete", {"ids": [id_]})
    api.post(LABELS, exported, restore=True)
    assert [(d["id"], d["label"]) for d in api.every(PATH)] == [(id_, "relevant")]


def test_a_goal_or_the_caller_says_which_classes_are_relevant(api):
    classes = ["included", "maybe", "excluded"]
    documents = [{"text": name, "label": name, "meta": {"n": len(name)}} for name in classes]
    create(api, documents, classes)
    assert "`relevant`" in api.refusal(422, "GET", EXPORT, format="ris")
    assert decisions(api, relevant=classes[:2]) == ["relevant", "relevant", "irrelevant"]
    assert "not among" in api.refusal(422, "GET", EXPORT, format="ris", relevant="in")
    assert "`format=ris`" in api.refusal(422, "GET", EXPORT, relevant="maybe")

    api.call("PATCH", "/corpora/c", {"goal": {"kind": "find", "class": "included"}})
    assert decisions(api) == ["relevant", "irrelevant", "irrelevant"]
    (record,) = records(api, where="n=5")
    assert "N1  - nextlabel_label: maybe (irrelevant)" in record


def test_in_a_multi_label_corpus_one_relevant_class_is_enough(api):
    given = [["trial", "adults"], ["adults"], [], None]
    documents = [{"text": str(labels), "labels": labels} for labels in given]
    create(api, documents, ["trial", "adults"], multi_label=True)
    assert decisions(api, relevant="trial") == ["relevant", "irrelevant", "irrelevant", "not_seen"]
    api.post("/corpora", {"name": "d", "multi_label": True})
    api.post("/corpora/d/documents", export(api, relevant="trial"))
    assert [document["labels"] for document in api.every("/corpora/d/documents")] == given


def test_sent_back_it_keeps_the_classes_but_for_decisions_that_have_changed(api):
    given = ["Included", "maybe, <later> (5%)", "Excluded", None]
    documents = [{"text": f"Paper {n}", "label": label} for n, label in enumerate(given)]
    create(api, documents, given[:3])
    exported = export(api, relevant="Included")
    api.post(LABELS, exported)
    assert [document["label"] for document in api.every(PATH)] == given
    changed = exported.replace(b"w_relevant", b"w_irrelevant").replace(b"not_seen", b"relevant")
    api.post(LABELS, changed)
    assert [d["label"] for d in api.every(PATH)] == ["Excluded", *given[1:3], "Included"]
