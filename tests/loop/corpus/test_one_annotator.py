"""Listing and retracting one annotator's work."""

import pytest

from nextlabel.loop import access
from nextlabel.loop.corpus import labels, voting
from nextlabel.store.truth import Truth
from tests.support import texts

ROWS = texts.documents(40)
PATH = "/corpora/c/labels"
DELETE = f"{PATH}/delete"


@pytest.fixture(autouse=True)
def corpus(api, monkeypatch):
    monkeypatch.setattr(labels, "CHUNK", 16)
    api.register(ROWS, labelled=3)
    given = [{"id": row["id"], "label": "food", "annotator": "busy"} for row in ROWS[:36]]
    given += [
        {"id": "d1", "label": "sport", "annotator": "rare"},
        {"id": "d1", "label": "sport", "annotator": "rare", "final": True},
        {"id": "d20", "skip": True, "annotator": "rare"},
        {"id": "d39", "label": "sport", "annotator": "rare"},
    ]
    api.post(PATH, {"labels": given})


def ids_of(api, annotator):
    return [vote["id"] for vote in api.every(PATH, annotator=annotator)]


def counts(reply):
    return reply["deleted"], reply["decisions"]


@pytest.mark.parametrize("annotator", ["rare", "busy", "", "nobody"])
@pytest.mark.parametrize("limit", [1, 3, 4])
def test_pages_are_full_and_hold_each_of_their_votes_once(api, annotator, limit):
    expected = [vote for vote in api.every(PATH) if (vote["annotator"] or "") == annotator]
    cursor = ""
    for start in range(0, max(1, len(expected)), limit):
        page = api.get(PATH, annotator=annotator, limit=limit, cursor=cursor)
        assert page["items"] == expected[start : start + limit]
        cursor = page["next"]
    assert cursor is None


def test_a_page_reads_little_more_than_it_needs(api, monkeypatch):
    reads, votes = [], Truth.votes

    def counted(truth, corpus, serials):
        reads.append(len(serials))
        return votes(truth, corpus, serials)

    monkeypatch.setattr(Truth, "votes", counted)
    api.get(PATH, annotator="busy", limit=2)
    assert reads == [3]
    api.get(PATH, annotator="nobody", limit=2)
    assert reads[1:] == [3, 6, 12, 16]


def test_all_of_their_work_goes_but_for_decisions_and_a_repeat_changes_nothing(api):
    stays = [vote for vote in api.every(PATH) if vote["annotator"] != "rare" or vote["final"]]
    assert counts(api.post(DELETE, {"annotator": "rare"})) == (3, 1)
    assert api.every(PATH) == stays
    assert "d39" in api.selected(n=40)

    assert counts(api.post(DELETE, {"annotator": "rare", "final": True})) == (1, 0)
    assert ids_of(api, "rare") == []
    before = api.everything()
    assert counts(api.post(DELETE, {"annotator": "rare"})) == (0, 0)
    assert api.everything() == before


def test_an_earlier_export_brings_the_work_back_only_when_asked(api):
    before, file = api.every(PATH), api.download("/corpora/c/export")
    assert counts(api.post(DELETE, {"annotator": "busy"})) == (36, 0)
    assert api.post(PATH, file)["outdated"] == 36
    api.post(PATH, file, restore=True)
    assert api.every(PATH) == before


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"final": True},
        {"annotator": None},
        {"annotator": " "},
        {"unnamed": False},
        {"ids": None, "annotator": "busy"},
        {"annotator": "busy", "unnamed": True},
        {"ids": [], "unnamed": True},
    ],
)
def test_a_vague_request_is_refused(api, body):
    before = api.everything()
    api.refusal(422, "POST", DELETE, body)
    assert api.everything() == before


@pytest.mark.parametrize("more", [{}, {"annotator": "busy"}, {"annotator": None}])
def test_an_empty_list_of_ids_retracts_nothing(api, more):
    before = api.everything()
    assert counts(api.post(DELETE, {"ids": [], **more})) == (0, 0)
    assert api.everything() == before


def test_the_labels_with_no_annotator_go_when_asked_for_outright(api):
    assert counts(api.post(DELETE, {"unnamed": True})) == (3, 0)
    assert (ids_of(api, ""), len(ids_of(api, "busy"))) == ([], 36)


def test_a_mistyped_name_is_told_the_known_ones(api):
    detail = api.refusal(422, "POST", DELETE, {"annotator": "Busy"})
    assert "'Busy' has no labels to retract. The annotators are: 'busy', 'rare'." in detail


def test_only_an_admin_can_retract_without_ids(api, service):
    tool = api.using(access.create_key(service, "tool", access.ANNOTATOR, []))
    for body in {"annotator": "rare"}, {"unnamed": True}:
        assert "admin" in tool.refusal(403, "POST", DELETE, body)
    assert counts(tool.post(DELETE, {"annotator": "rare", "ids": ["d1"], "final": True})) == (1, 1)


def test_votes_that_arrive_meanwhile_stand_and_do_not_hold_it_up(api, replica, monkeypatch):
    other, retract, attempts = replica(), voting.retract, []

    def interrupted(*arguments, **options):
        attempts.append(retract(*arguments, **options))
        other.label("d5", "sport", annotator="busy")
        other.label("d6", "sport", annotator="newcomer")
        other.label("d38", "sport", annotator="busy")
        return attempts[-1]

    monkeypatch.setattr(voting, "retract", interrupted)
    api.post(DELETE, {"annotator": "busy"})
    assert len(attempts) == 1
    assert (ids_of(api, "busy"), ids_of(api, "newcomer")) == (["d5", "d38"], ["d6"])
