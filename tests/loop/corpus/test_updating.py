"""Changing `selectable` and `meta` by id, and the warning when labels change their role."""

import pytest

from nextlabel.loop.corpus import updating
from tests.support import texts

ROWS = texts.documents(12)
PATH = "/corpora/c/documents"


@pytest.fixture(autouse=True)
def corpus(api):
    api.register([row | {"meta": {"stars": 5}} for row in ROWS], labelled=6)


def patch(api, *changes):
    return api.call("PATCH", PATH, {"documents": list(changes)})


def by_id(api, *ids, **fields):
    return patch(api, *({"id": id_, **fields} for id_ in ids))


def by_upload(api, *ids, **fields):
    rows = [{"id": row["id"], "text": row["text"], **fields} for row in ROWS if row["id"] in ids]
    return api.post(PATH, {"documents": rows})


def first(api):
    return api.get(PATH, limit=1)["items"][0]


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ({"a": 1}, {"b": 2}, {"a": 1, "b": 2}),
        ({"a": 1, "b": 2}, {"a": None, "c": None}, {"b": 2}),
        ({"a": 1}, {"a": None}, {}),
        ({"a": None}, {"b": 1}, {"a": None, "b": 1}),
        ({"a": [1, 2]}, {"a": [None]}, {"a": [None]}),
        ({"a": {"x": 1, "y": 2}}, {"a": {"y": None, "z": 3}}, {"a": {"x": 1, "z": 3}}),
        ({"a": "text"}, {"a": {"x": 1, "y": None}}, {"a": {"x": 1}}),
    ],
)
def test_meta_is_merged_and_a_repeat_changes_nothing(api, before, change, after):
    by_upload(api, "d0", meta=before)
    was = first(api)
    reply = by_id(api, "d0", meta=change)
    assert (reply["changed"], reply["warnings"]) == (1, [])
    assert first(api) == was | {"meta": after}
    assert by_id(api, "d0", meta=change) == reply | {"changed": 0}


def test_removing_a_field_from_an_empty_meta_changes_nothing(api):
    by_upload(api, "d0", meta={})
    assert by_id(api, "d0", meta={"a": None})["changed"] == 0


@pytest.mark.parametrize("send", [by_id, by_upload])
def test_true_replaces_1(api, send):
    send(api, "d0", meta={"urgent": 1})
    send(api, "d0", meta={"urgent": True})
    assert first(api)["meta"]["urgent"] is True


def test_null_and_absent_fields_stay_and_changes_to_one_document_add_up(api):
    before = api.everything()
    assert by_id(api, "d0", meta=None, selectable=None)["changed"] == 0
    assert patch(api)["changed"] == 0
    assert api.everything() == before
    changes = {"meta": {"a": 1, "b": 1}}, {"selectable": False}, {"meta": {"b": 2}}
    assert patch(api, *({"id": "d0", **each} for each in changes))["changed"] == 1
    assert (first(api)["meta"], first(api)["selectable"]) == ({"stars": 5, "a": 1, "b": 2}, False)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"id": "nope", "selectable": False}, "no document with id 'nope'"),
        ({"id": "d1", "text": "another"}, "documents[1].text: Unknown field"),
        ({"id": "d1", "meta": [1]}, "documents[1].meta"),
        ({"selectable": False}, "documents[1].id: Missing"),
    ],
)
def test_one_bad_change_refuses_them_all(api, bad, cause):
    before = api.everything()
    body = {"documents": [{"id": "d0", "selectable": False}, bad]}
    assert cause in api.refusal(422, "PATCH", PATH, body)
    assert api.everything() == before


def test_a_change_that_lands_in_between_is_kept(api, replica, monkeypatch):
    other, store = replica(), updating.store

    def interrupted(*arguments):
        monkeypatch.setattr(updating, "store", store)
        by_id(other, "d0", meta={"theirs": 1})
        return store(*arguments)

    monkeypatch.setattr(updating, "store", interrupted)
    by_id(api, "d0", meta={"ours": 1})
    assert first(api)["meta"] == {"stars": 5, "theirs": 1, "ours": 1}


def test_a_document_that_is_not_selectable_is_neither_held_nor_offered(api):
    (held,) = api.leased("a", n=1)
    assert by_id(api, held, selectable=False)["warnings"] == []
    assert api.every("/corpora/c/leases") == []
    assert held not in api.selected(n=12)
    assert by_id(api, held, selectable=True)["warnings"] == []
    assert held in api.selected(n=12)


@pytest.mark.parametrize("send", [by_id, by_upload])
def test_labels_that_become_a_test_set_are_counted_and_the_advice_undoes_it(api, send):
    api.label("d7", None, skip=True)
    learnt = api.probabilities("goal")
    ids = "d0", "d1", "d2", "d7", "d8"

    (warning,) = send(api, *ids, selectable=False)["warnings"]
    assert warning.startswith("3 labels moved from training to the test set.")
    assert f'PATCH {PATH} with "selectable": true' in warning
    assert "`where`" in warning
    assert api.probabilities("goal") != learnt
    assert send(api, *ids, selectable=False, meta={"a": 1})["warnings"] == []

    (warning,) = send(api, *ids, selectable=True)["warnings"]
    assert warning.startswith("3 labels moved from the test set to training.")
    assert api.probabilities("goal") == learnt


def test_one_request_can_earn_both_warnings(api):
    by_id(api, "d0", selectable=False)
    reply = patch(api, {"id": "d0", "selectable": True}, {"id": "d1", "selectable": False})
    assert [warning.split(".")[0] for warning in reply["warnings"]] == [
        "1 label moved from training to the test set",
        "1 label moved from the test set to training",
    ]


def test_a_test_set_that_comes_with_its_labels_earns_none(api):
    rows = [ROWS[8], {"id": "new", "text": "soup", "label": "food"}]
    reply = api.post(PATH, {"documents": [row | {"selectable": False} for row in rows]})
    assert (reply["labelled"], reply["warnings"]) == (2, [])
