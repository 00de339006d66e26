"""Other tools' exports. All texts and labels here are made up."""

import csv
import io
import json
from pathlib import Path

import hypothesis
import pytest
from hypothesis import strategies as st

from nextlabel.errors import Invalid, Problem
from nextlabel.formats import dialects, uploads
from nextlabel.formats.dialects.plain import CLASS_COLUMNS
from nextlabel.formats.sources import FileReport, Hints, Source, Target

CASES = Path(__file__).parent / "cases"
DOCUMENTS, LABELS = "/corpora/c/documents", "/corpora/c/labels"
SKIP = "(skip)"


def case(name):
    return (CASES / name).read_bytes()


def table(*rows):
    """As pandas saves them, with whatever Python prints in each cell."""
    writer = csv.DictWriter(file := io.StringIO(), list({k: 0 for row in rows for k in row}))
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue().encode()


def read(data, *, multi_label=False, classes=(), kind="documents", **columns):
    declared = ["rows.csv"] if isinstance(data, bytes) and data[0] not in b"[{" else []
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    target = Target(kind, 1000, 10**7, multi_label, classes)
    return uploads.read(data, Hints(columns, declared=declared), target)


def said(vote):
    return SKIP if vote.get("skip") else vote.get("labels", vote.get("label"))


def labels(upload):
    """Of each row."""
    every = [each.get("votes", [each]) for each in upload.documents]
    return [[said(vote) for vote in votes if said(vote) is not None] for votes in every]


def voters(upload):
    return [[vote.get("annotator") for vote in each["votes"]] for each in upload.documents]


def note(upload):
    return upload.source.report.note or ""


def refusal(data, **options):
    with pytest.raises(Invalid) as refused:
        read(data, **options)
    return str(refused.value)


def stored(api):
    texts = {each["id"]: each["text"].split("\n")[0] for each in api.every(DOCUMENTS)}
    return sorted((texts[v["id"]], v["annotator"] or "", said(v)) for v in api.every(LABELS))


def result(name="topic", **value):
    return {"from_name": name, "to_name": "text", "type": next(iter(value)), "value": value}


def task(*results, text="late", **annotation):
    return {"data": {"text": text}, "annotations": [{"result": list(results), **annotation}]}


def flat(text="late", **cells):
    return {"text": text, **cells, "annotator": 1, "annotation_id": 1, "lead_time": 2}


SPAN = {"start": 0, "end": 4, "labels": ["Delay"]}
LATE = "came late"
SHADOWED = [flat(LATE, id=1, label="bad"), {"id": 2, "text": "boils fast", "label": "a guess"}]
# The file, its tool, whether the corpus is multi-label, and the votes.
FILES = {
    "prodigy-one-rejection.jsonl": (
        "prodigy",
        True,
        [("a bargain", "", ["PRICE"]), (LATE, "", ["DELIVERY"])],
    ),
    "ls-min-comma.json": (
        "label-studio",
        True,
        [
            (LATE, "1", ["Shipping, returns"]),
            ("late and dear", "1", ["Shipping, returns", "Price"]),
        ],
    ),
    "ls-taxonomy.json": (
        "label-studio",
        False,
        [(LATE, "1", "Delivery"), ("cracked", "1", "Damage")],
    ),
    "ls-taxonomy-named.json": ("label-studio", False, [(LATE, "1", "Delivery")]),
    "shadowed": ("label-studio", False, [(LATE, "1", "bad")]),
    "hash-single.csv": (
        "doccano",
        True,
        [
            (LATE, "", ["delivery"]),
            ("cracked", "", ["damage"]),
            ("late and cracked", "", ["delivery", "damage"]),
        ],
    ),
    "doccano-old.jsonl": ("doccano", False, [("boils fast", "1", "8"), (LATE, "1", "7")]),
    "spacy-cats.jsonl": ("spacy", False, [("boils fast", "", "GOOD"), (LATE, "", "BAD")]),
    "argilla.json": ("argilla", False, [(LATE, "u1", "bad")]),
    "argilla-flat.json": ("argilla", False, [(LATE, "u1", "bad"), (LATE, "u2", "bad")]),
    "mturk.csv": ("mturk", False, [("boils fast", "W1", "good")]),
    "rayyan.csv": (
        "rayyan",
        False,
        [("Kettles", "A", "Included"), ("Toasters", "A", "Excluded"), ("Urns", "B", "Included")],
    ),
    "records.ris": (
        "asreview",
        False,
        [("Kettles and limescale", "", "relevant"), ("Toasters", "", "irrelevant")],
    ),
}
NAMED = {
    "ls-taxonomy-named.json": {"label_column": "topic"},
    "rayyan.csv": {"label_column": "notes"},
    "mturk.csv": {
        "text_column": "Input.text",
        "label_column": "Answer.mood.label",
        "annotator_column": "WorkerId",
    },
}


@pytest.mark.parametrize("name", FILES)
def test_an_export_gives_documents_and_labels_and_a_repeat_changes_nothing(api, name):
    tool, multi_label, votes = FILES[name]
    data = json.dumps(SHADOWED).encode() if name == "shadowed" else case(name)
    api.post("/corpora", {"name": "c", "multi_label": multi_label})
    assert api.post(DOCUMENTS, data, **NAMED.get(name, {}))["file"]["tool"] == tool
    assert stored(api) == votes
    before = api.everything()
    api.post(DOCUMENTS, data)
    assert api.everything() == before

    api.post("/corpora", {"name": "d", "multi_label": multi_label})
    assert api.post("/corpora/d/documents", data, label_column="")["labelled"] == 0
    api.post("/corpora/d/labels", data)
    same = [api.every(f"/corpora/{each}/labels") for each in "cd"]
    assert [(v["id"], said(v)) for v in same[0]] == [(v["id"], said(v)) for v in same[1]]


def test_doccanos_hash_in_a_single_label_corpus_points_to_multi_label(api):
    api.post("/corpora", {"name": "c"})
    assert "multi_label" in api.refusal(422, "POST", DOCUMENTS, case("hash-single.csv"))


def test_ground_truth_is_a_final_decision(api):
    api.post("/corpora", {"name": "c"})
    chosen = enumerate(["good", "good", "bad"], 1)
    annotations = [
        {"result": [result(choices=[c])], "completed_by": n, "ground_truth": c == "bad"}
        for n, c in chosen
    ]
    api.post(DOCUMENTS, [{"data": {"text": "late"}, "annotations": annotations}])
    assert api.every(DOCUMENTS)[0]["label"] == "bad"


# Label Studio


def test_tasks_that_are_yet_to_be_imported_are_their_data():
    assert read(case("ls-import.json")).documents == [{"text": LATE}, {"text": "boils fast"}]
    guessed = {"data": {"body": "a", "label": "x"}, "predictions": [{"result": []}]}
    upload = read([guessed], text="data.body")
    assert upload.documents == [{"text": "a", "label": "x"}]
    assert "Predictions, which are not labels and were left out: 1." in note(upload)
    assert read([{"text": "a", "data": {"b": 1}}]).source.report.tool is None


def test_a_storage_has_a_task_or_an_annotation_in_each_file():
    one = task(result(choices=["bad"]), completed_by={"id": 1, "email": "a@example.com"})
    inside_out = one["annotations"][0] | {"id": 90, "task": {"id": 7, "data": one["data"]}}
    upload = read(inside_out)
    assert upload.documents == read(one | {"id": 7}).documents
    assert (labels(upload), voters(upload)) == ([["bad"]], [["a@example.com"]])


PATHS = [["Delivery", "Late"], ["Delivery", "Other"], ["Price", "Other"], ["Praise"]]
TREES = {
    "taxonomy": [task(result(taxonomy=[path])) for path in PATHS],
    "taxonomy, JSON-MIN": [flat(topic=[{"taxonomy": [path]}]) for path in PATHS],
    "taxonomy, CSV": table(*(flat(topic=json.dumps([{"taxonomy": [path]}])) for path in PATHS)),
    "nested choices": [task(result(choices=[path[:1], path])) for path in PATHS],
    "nested choices, JSON-MIN": [flat(topic=path) for path in PATHS],
}


@pytest.mark.parametrize("form", TREES)
def test_a_path_is_named_by_its_last_part_unless_two_end_alike(form):
    expected = [["Late"], ["Delivery / Other"], ["Price / Other"], ["Praise"]]
    assert labels(read(TREES[form])) == expected
    assert "last part" in note(read(TREES[form]))


@pytest.mark.parametrize("known", ["Price / Other", "Delivery / Other"])
def test_a_path_is_whole_if_the_corpus_has_one_that_ends_alike(known):
    upload = read([task(result(taxonomy=[["Price", "Other"]]))], classes=[known])
    assert labels(upload) == [["Price / Other"]]


def test_a_rating_is_read_if_it_is_alone_or_named():
    assert labels(read([flat(stars=[{"rating": 4}])])) == [["4"]]
    both = [task(result(choices=["bad"]), result("stars", rating=2))]
    assert labels(read(both)) == [["bad"]]
    assert "'stars'. `label_column` can name one" in note(read(both))
    assert labels(read(both, label="stars")) == [["2"]]


@pytest.mark.parametrize(
    "data",
    [
        [task(result("ner", **SPAN), {"type": "relation"})],
        [flat(ner=[SPAN])],
        table(flat(ner=json.dumps([SPAN]))),
        [{"fields": {"text": "late"}, "responses": {"ner": [{"value": [SPAN], "user_id": 1}]}}],
    ],
    ids=["JSON", "JSON-MIN", "CSV", "Argilla"],
)
def test_spans_are_noted_or_if_they_are_named_refused(data):
    assert labels(read(data)) == [[]]
    assert "spans within the texts: 'ner'" in note(read(data))
    assert "'ner' holds spans" in refusal(data, kind="labels")
    assert "send an empty `label_column=`" in refusal(data, label="ner")
    assert read(data, label="").documents[0]["text"] == "late"


def test_choices_about_a_span_are_not_about_the_text():
    assert labels(read([task(result(choices=["bad"], start=0, end=2))])) == [[]]


def test_a_column_that_may_be_data_is_not_read_unasked_beside_another_control():
    data = [flat(shop="north", ner=[SPAN])]
    assert "`label_column` which of 'shop'" in refusal(data)
    assert labels(read(data, label="shop")) == [["north"]]
    assert read(data, label="").documents[0]["meta"]["shop"] == "north"


def test_data_that_is_named_like_the_control_is_never_a_label():
    upload = read(SHADOWED)
    assert (labels(upload), upload.documents[1]["meta"]) == ([["bad"], []], {"label": "a guess"})
    assert "named like the control" in note(upload)
    assert labels(read([flat(label=["Delivery", "Late"]), SHADOWED[1]])) == [["Late"], []]
    upload = read(table(flat("bad", _data_text="late", _data_shop="north")))
    assert (upload.documents[0]["text"], labels(upload)) == ("late", [["bad"]])


def test_a_name_that_is_no_question_is_a_column_of_the_data_or_is_refused():
    data = [task(result(choices=["bad"]))]
    data[0]["data"]["gold"] = "good"
    assert labels(read(data, label="gold")) == [["good"]]
    assert "called 'mood'. Say with `label_column` which of 'topic'" in refusal(data, label="mood")
    assert labels(read(data, label="topic")) == [["bad"]]


# doccano


def test_doccanos_spans_are_refused_with_a_way_out_and_its_cats_are_read():
    message = refusal(case("spans.jsonl"))
    assert "'label' holds spans" in message
    assert "send an empty `label_column=`" in message
    assert read(case("spans.jsonl"), label="").documents[0]["text"] == LATE
    for spans in {"label": [[0, 4, "X"]]}, {"entities": [{"start_offset": 0}]}:
        upload = read([{"id": 1, "text": "late", "cats": ["bad"], **spans, "Comments": []}])
        assert (labels(upload), "spans" in note(upload)) == ([["bad"]], True)


def test_an_old_export_of_doccanos_has_each_users_labels():
    given = [{"label": 7, "user": 1}, {"label": 8, "user": 1}, {"label": 7, "user": 2}]
    upload = read([{"text": "late", "annotations": given}], multi_label=True)
    assert (labels(upload), voters(upload)) == ([[[7, 8], [7]]], [[1, 2]])
    assert "doccano's number" in note(upload)
    spans = [{"text": "late", "annotations": [given[0] | {"start_offset": 0}]}]
    assert (labels(read(spans)), "spans" in note(read(spans))) == ([[]], True)
    assert read([{"id": 1, "data": "late", "label": ["bad"]}]).documents[0]["text"] == "late"


def test_in_doccanos_table_only_a_hash_is_between_labels():
    cells = ["Shipping, returns#Price", "C##Java", "Shipping, returns", ""]
    data = table(*({"id": n, "text": "a", "label": c, "Comments": ""} for n, c in enumerate(cells)))
    expected = [[["Shipping, returns", "Price"]], [["C#", "Java"]], [["Shipping, returns"]], []]
    assert labels(read(data, multi_label=True)) == expected


def test_an_empty_list_is_no_label_only_in_doccanos_files():
    rows = [{"text": "late", "label": ["bad"]}, {"text": "hello", "label": []}]
    upload = read(rows, multi_label=True)
    assert (upload.source.report.tool, labels(upload)[1]) == (None, [[]])
    upload = read([row | {"id": n} for n, row in enumerate(rows)], multi_label=True)
    assert (labels(upload)[1], "rename the field to `labels`" in note(upload)) == ([], True)
    renamed = [{"id": n, "text": row["text"], "labels": row["label"]} for n, row in enumerate(rows)]
    assert labels(read(renamed, multi_label=True))[1] == [[]]


# Prodigy and spaCy


def test_rejections_mean_no_class_only_if_every_class_was_asked():
    rows = [{"text": "hello", "label": name, "answer": "reject"} for name in "AB"]
    assert labels(read(rows, multi_label=True)) == [[[]]]
    upload = read(rows, multi_label=True, classes=["A", "B", "C"])
    assert (labels(upload), note(upload)[-4:]) == ([[]], ": 1.")


def test_prodigys_automatic_sessions_are_one_person():
    sessions = ["shop-2026-05-04_10-00-01", "2026-05-05_09-00-00", "shop-ana"]
    rows = [
        {"text": "late", "accept": [name], "answer": "accept", "_annotator_id": who}
        for name, who in zip("abc", sessions, strict=True)
    ]
    assert (labels(read(rows)), voters(read(rows))) == ([["b", "c"]], [[None, "shop-ana"]])


def test_prodigys_accepted_spans_are_not_a_text_with_no_class():
    upload = read([{"text": "late", "spans": [SPAN], "answer": "accept"}], multi_label=True)
    assert (labels(upload), "spans" in note(upload)) == ([[]], True)


def test_prodigys_texts_are_told_apart_by_more_than_the_first_named_field():
    rows = [{"title": "Re:", "body": body, "label": "A", "answer": "accept"} for body in "xy"]
    assert len(read(rows, text="title").documents) == 2


def test_cats_give_the_classes_that_have_1():
    every = [{"A": 1, "B": True}, {"A": 0, "B": 0}, {"A": 0}, {"A": 0.9, "B": 0.1}, {}]
    rows = [{"text": "a", "cats": cats} for cats in every]
    for data in rows, table(*rows):
        upload = read(data, multi_label=True)
        assert labels(upload) == [[["A", "B"]], [[]], [], [], []]
        assert "rule out some classes, and were left out: 1." in note(upload)
        assert "scores, not 0 or 1, and were left out: 1." in note(upload)
    assert labels(read([{"text": "a", "cats": {"A": n}} for n in (1, 0)])) == [["A"], ["not A"]]
    assert labels(read([{"text": "a", "cats": {"A": n}} for n in (1.0, 0.9, 0.2)])) == [[]] * 3


def test_cats_whose_numbers_are_text_are_read_like_the_others():
    every = [{"A": "1", "B": "0"}, {"A": "0.0", "B": "1.0"}, {"A": "0.9", "B": "0.1"}]
    rows = [{"text": "a", "cats": cats} for cats in every]
    for data in rows, table(*rows):
        assert labels(read(data)) == [["A"], ["B"], []]
        assert "scores, not 0 or 1, and were left out: 1." in note(read(data))


def test_cats_of_words_are_named_in_the_reply(api):
    api.post("/corpora", {"name": "c"})
    reply = api.post(DOCUMENTS, table({"text": "a", "cats": {"A": "often"}}))
    assert "look like labels were kept in `meta`: 'cats'" in reply["file"]["note"]


def test_a_column_of_labels_is_taken_before_cats():
    data = [{"text": "a", "label": "x", "cats": {"A": 1}}]
    assert (labels(read(data)), "'cats'. `label_column`" in note(read(data))) == ([["x"]], True)
    assert labels(read(data, label="cats")) == [["A"]]


# Argilla

RECORD = {
    "id": "r1",
    "status": "completed",
    "_server_id": "s1",
    "text": "late",
    "explanation": "kept",
    "topics.responses": [["a, b", "it's"], ["c"], ["d"]],
    "topics.responses.users": ["u1", "u2", "u3"],
    "topics.responses.status": ["submitted", "draft", "discarded"],
    "topics.suggestion": ["e"],
    "topics.suggestion.score": [0.5],
}
AS_NUMPY_PRINTS = {
    "topics.responses": "[array(['a, b', \"it's\"], dtype=object) array(['c'], dtype=object)\n"
    " array(['d'], dtype=object)]",
    "topics.responses.users": "['u1' 'u2' 'u3']",
}


@pytest.mark.parametrize(
    "data", [[RECORD], table(RECORD), table(RECORD | AS_NUMPY_PRINTS)], ids=["JSON", "CSV", "NumPy"]
)
def test_of_argillas_responses_only_the_submitted_are_labels(data):
    upload = read(data, multi_label=True)
    assert (labels(upload), voters(upload)) == ([[["a, b", "it's"], SKIP]], [["u1", "u3"]])
    assert upload.documents[0]["meta"] == {"explanation": "kept"}
    assert all(word in note(upload) for word in ("Suggestions", "Drafts", "Discarded"))


def test_of_argillas_questions_the_caller_names_one():
    responses = {q: [{"value": v, "user_id": "u1"}] for q, v in [("mood", "bad"), ("why", "slow")]}
    record = {"fields": {"body": "late"}, "metadata": {"shop": "north"}, "status": "pending"}
    rows = [record | {"responses": responses}, record | {"responses": {}}]
    for data in rows, table(*rows):
        assert "`label_column` which of 'mood', 'why'" in refusal(data)
        upload = read(data, label="mood")
        assert labels(upload) == [["bad"], []]
        assert upload.documents[1] == {"text": "late", "meta": {"shop": "north"}, "votes": []}
        assert "may be drafts and were read: 1." in note(upload)


@pytest.mark.parametrize(
    "record",
    [
        {"text": "a", "annotation": "bad", "annotation_agent": "u1", "prediction": [["good", 1]]},
        {"text": "a", "q": [{"user_id": "u1", "value": "bad"}], "q-suggestion-metadata": {}},
        {"fields": {"a": "a"}, "responses": [{"user_id": "u1", "values": {"q": {"value": "bad"}}}]},
    ],
    ids=["classification", "feedback", "server"],
)
def test_argillas_older_shapes(record):
    assert (labels(read([record])), voters(read([record]))) == ([["bad"]], [["u1"]])


# Mechanical Turk


def assignment(worker, answers, **more):
    own = {"HITId": "H1", "WorkerId": worker, "WorkTimeInSeconds": 12, "Input.review": "late"}
    return own | {f"Answer.{name}": cell for name, cell in answers.items()} | more


def test_rejected_work_is_counted_and_short_rows_are_not():
    assert note(read(case("mturk.csv"))) == "Rejected assignments, which were left out: 2."


@pytest.mark.parametrize("recased", [bytes.lower, bytes.upper])
def test_rejected_work_is_left_out_whatever_the_headers_case(recased):
    header, rows = case("mturk.csv").split(b"\n", 1)
    clean, changed = read(case("mturk.csv")), read(recased(header) + b"\n" + rows)
    assert (changed.documents, note(changed)) == (clean.documents, note(clean))


def test_answers_whose_columns_differ_only_in_case_are_refused():
    row = {"hitid": "H1", "workerid": "W1", "input.text": "a", "answer.q": "x", "ANSWER.q": "y"}
    assert "differ only in case" in refusal([row])


@pytest.mark.parametrize(
    "answers",
    [
        {"mood": "bad"},
        {"mood.good": "false", "mood.bad": "true"},
        {"good.on": "false", "bad.on": "true"},
        {"taskAnswers": '[{"mood": {"label": "bad"}}]'},
        {"taskAnswers": '[{"mood": {"good": false, "bad": true}}]'},
    ],
    ids=str,
)
def test_a_forms_only_question_is_found(answers):
    rows = assignment("W1", answers), assignment("W2", answers, Reject="Too quick")
    vote = {"label": "bad", "annotator": "W1", "seconds": "12"}
    document = {"text": "late", "meta": {"HITId": "H1"}, "votes": [vote]}
    assert read(table(*rows)).documents == [document]


def test_answers_stay_in_their_columns_if_the_caller_names_one_for_each_class():
    ticks = {"a": "1", "b": "0"}
    rows = [assignment("W1", ticks, Reject="Too quick"), assignment("W2", ticks)]
    source = Source(rows, [2, 3], "row {}", FileReport("csv", header_row=1))
    plain = dialects.translate(source, rows[0], CLASS_COLUMNS, Target("documents", 9, 999))
    assert [(row["WorkerId"], row["Answer.a"]) for row in plain.source.rows] == [("W2", "1")]
    assert plain.asked["annotator"] == "WorkerId"


def test_of_a_forms_questions_the_caller_names_one():
    data = table(assignment("W1", {"mood": "bad", "why": "It is slow"}))
    assert "`label_column` which of 'Answer.mood', 'Answer.why'" in refusal(data)
    assert labels(read(data, label="Answer.mood")) == [["bad"]]
    assert read(data, comment="Answer.why").documents[0]["votes"][0]["comment"] == "It is slow"


def test_a_worker_who_saw_a_text_twice_has_the_later_answer(api):
    api.post("/corpora", {"name": "c"})
    rows = [
        assignment(who, {"mood": mood}, SubmitTime=f"Mon May 04 {hour}:00:01 PDT 2020")
        for who, mood, hour in [("W1", "bad", 11), ("W1", "good", 10), ("W2", "good", 10)]
    ]
    assert api.post(DOCUMENTS, table(*rows))["added"] == 1
    assert stored(api) == [("late", "W1", "bad"), ("late", "W2", "good")]


# Reviews

NOTES = (
    'Export Date: 4 May | RAYYAN-INCLUSION: {"Ana"=>"Excluded", "Bo, B."=>"Maybe", "Cy"=>true} | '
    'RAYYAN-LABELS: urns,tea | RAYYAN-EXCLUSION-REASONS: no trial | USER-NOTES: {"Ana"=>["Old"]}'
)


def paper(title="Urns", **more):
    return {"title": title, "abstract": "We boiled water.", **more}


@pytest.mark.parametrize("notes", [NOTES, NOTES.split(" | ")], ids=["CSV", "RIS"])
def test_rayyans_decisions_are_their_reviewers_votes(notes):
    data = [paper(notes=notes), paper("Kettles")]
    upload = read(data)
    assert labels(upload) == [["Excluded", SKIP, "Included"], []]
    assert voters(upload)[0] == ["Ana", "Bo, B.", "Cy"]
    beside = {"rayyan_labels": "urns,tea", "rayyan_exclusion_reasons": "no trial"}
    assert upload.documents[0]["text"] == "Urns\n\nWe boiled water."
    assert upload.documents[0]["meta"] == {"notes": notes} | beside
    assert labels(read(data, classes=["maybe"]))[0][1] == "Maybe"


def test_decisions_that_are_cut_short_are_refused():
    assert "cut short" in refusal([paper(notes='RAYYAN-INCLUSION: {"Ana"=>"Exclu')])


def test_copies_of_a_record_with_opposite_decisions_need_their_ids():
    rows = [
        paper(key=f"rayyan-{n}", notes=f'RAYYAN-INCLUSION: {{"Ana"=>"{decision}"}}')
        for n, decision in enumerate(["Included", "Excluded"])
    ]
    upload = read(rows, kind="labels")
    assert (labels(upload), "`id_column`" in note(upload)) == ([[], []], True)
    for upload in read(rows, kind="labels", id="key"), read(rows):
        assert labels(upload) == [["Included"], ["Excluded"]]


@pytest.mark.parametrize("column", ["included", "label_included", "asreview_label"])
def test_asreviews_columns(column):
    data = table(*(paper(str(n), **{column: c}) for n, c in enumerate(["1", "0.0", "-1", ""])))
    assert labels(read(data)) == [["relevant"], ["irrelevant"], [], []]
    assert labels(read(data, classes=["0", "1"])) == [["1"], ["0"], [], []]


def test_a_column_called_included_is_not_enough_to_be_asreviews():
    assert labels(read(table(paper(included=1)), text="title", label="included")) == [["1"]]
    assert labels(read(table(paper(record_id=0, included=1)))) == [["relevant"]]


def test_asreviews_own_decisions_come_before_those_that_it_was_given():
    data = table(paper(included=0, asreview_label=1))
    assert (labels(read(data)), "'included'" in note(read(data))) == ([["relevant"]], True)
    assert labels(read(data, label="included")) == [["irrelevant"]]
    assert labels(read([paper(notes=["ASReview_not_seen"])])) == [[]]


def test_of_two_tools_in_the_notes_the_caller_names_one():
    data = [paper(notes=["ASReview_relevant", 'RAYYAN-INCLUSION: {"Ana"=>"Excluded"}'])]
    assert "`label_column` which of 'ASReview', 'RAYYAN-INCLUSION'" in refusal(data)
    assert labels(read(data, label="ASReview")) == [["relevant"]]
    assert labels(read(data, label="RAYYAN-INCLUSION")) == [["Excluded"]]


# Any of them

SAMPLES = [
    *(rows[0] for rows in TREES.values() if isinstance(rows, list)),
    *(json.loads(case(name).splitlines()[0]) for name in FILES if name.endswith("jsonl")),
    json.loads(case("argilla.json"))[0],
    RECORD,
    paper(notes=NOTES, included=1),
    assignment("W1", {"taskAnswers": [{"mood": {"good": False, "bad": True}}]}),
]
JUNK = st.recursive(
    st.sampled_from([None, True, 0, 1.5, "", "x", "[", "[[1] {'a'}]", "{'a': [1]}"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("value"), inner),
    max_leaves=3,
)


def damaged(value, draw):
    """With one part, at any depth, replaced."""
    if not (value and isinstance(value, list | dict)) or not draw(st.integers(0, 5)):
        return draw(JUNK)
    copy = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = damaged(value[key], draw)
    return copy


@hypothesis.settings(max_examples=100, derandomize=True, deadline=None)
@hypothesis.given(st.sampled_from(SAMPLES), st.booleans(), st.booleans(), st.data())
def test_a_damaged_export_gives_a_row_for_each_vote_or_is_refused(row, is_first, is_table, data):
    other = damaged(row, data.draw)
    hypothesis.assume(isinstance(other, dict))
    rows = [other, row] if is_first else [row, other]
    if is_table:
        rows = [{name: str(cell) for name, cell in each.items()} for each in rows]
    source = Source(rows, [1, 2], "row {}", FileReport("csv", header_row=1 if is_table else None))
    try:
        plain = dialects.translate(source, {**other, **row}, {}, Target("documents", 9, 999, True))
    except Problem:
        return
    assert len(plain.source.rows) == len(plain.source.numbers)
    assert plain.settled is None or len(plain.settled) == len(plain.source.rows)
