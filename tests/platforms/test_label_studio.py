import gzip
import json
import random
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from nextlabel.http import Api, Down
from nextlabel.learning.quality.simulation import split
from nextlabel.platforms import mirror
from tests.platforms.conftest import LEAD, ROWS, TOKEN, TRUTH, labels
from tests.platforms.studio import Project, config, result, sign_up, user
from tests.support import texts
from tests.support.processes import eventually, free_port, run

pytestmark = pytest.mark.xdist_group("label-studio")

SECOND = "second@example.com"


@pytest.fixture(scope="module")
def second(studio):
    return sign_up(studio.url, SECOND)


@pytest.fixture(scope="module", autouse=True)
def personal(studio):
    """A personal access token, and a client that exchanged it before any test began."""
    token = user(studio.url).post("/api/token/")["token"]
    project = Project(studio.url, config(["sport", "food"]))
    platform = project.bridge(studio, token)._platform
    platform.project()
    return token, platform, time.monotonic()


@pytest.fixture
def project(studio):
    return Project(studio.url, config(["Sport", "food"]))


def test_two_annotators_get_the_order_of_select_across_refills(service, project, second):
    service.api.patch(settings={"audit_share": 0})
    expected = service.api.selected(n=6)
    served = []
    bridge = project.bridge(service, queue=6)
    bridge.step()
    assert project.documents() == expected
    for _ in range(6):
        both = [(who, project.next(who)) for who in (project.lead, second)]
        for who, task in both:
            project.annotate(
                task, TRUTH[task["data"]["body"]].replace("s", "S"), who=who, lead_time=2.5
            )
            served.append(task["data"]["doc_id"])
        bridge.step()
        waiting = project.documents()[len(served) :]
        assert service.api.leased(f"label-studio-{project.number}", n=6) == waiting != []
    assert (served, len(set(served))) == (project.documents()[:12], 12)
    assert labels(service) == {
        (id_, [LEAD, SECOND][at % 2]): ROWS[int(id_[1:])]["label"] for at, id_ in enumerate(served)
    }
    assert service.api.every("/corpora/c/labels")[-1]["seconds"] == 2.5


def test_a_filter_narrows_the_queue_and_a_mistyped_one_changes_nothing(service, project):
    changes = [{"id": row["id"], "meta": {"n": at}} for at, row in enumerate(ROWS)]
    service.api.call("PATCH", "/corpora/c/documents", {"documents": changes})
    before = project.settings()
    assert "The fields are: 'n'" in project.run(service, "--where", "m>=50").stderr
    assert (project.settings(), project.tasks()) == (before, [])
    done = project.run(service, "--where", "n>=50", "--where", "n<55")
    assert "Documents that pass it: 5." in done.stderr
    assert sorted(project.documents()) == [f"d{at}" for at in range(50, 55)]


def test_skips_empty_results_and_unknown_labels_are_not_learnt_and_are_no_stock(service, project):
    bridge = project.bridge(service, queue=4, suggest=True)
    bridge.step()
    skipped, empty, unknown, *_ = tasks = project.tasks()
    suggested = skipped["predictions"][0]["result"][0]["value"]["choices"]
    assert [name.lower() for name in suggested] == [TRUTH[skipped["data"]["body"]]]
    project.annotate(skipped, *suggested, was_cancelled=True)
    project.annotate(empty)
    project.annotate(unknown, "space")
    for each in bridge, project.bridge(service, queue=4):
        each.step()
        assert labels(service) == {(skipped["data"]["doc_id"], LEAD): None}
        assert len(set(project.documents())) == len(project.tasks()) == len(tasks) + 3
    assert service.api.get("/corpora/c")["classes"] == ["sport", "food"]


@pytest.mark.parametrize("restarts", [False, True])
def test_edits_and_deletions_change_the_labels_and_leave_all_others(service, project, restarts):
    bridge = project.bridge(service, queue=4)
    bridge.step()
    tasks, ids = project.tasks(), project.documents()
    made = [project.annotate(task, "food") for task in tasks]
    bridge.step()
    service.api.label(ids[1], "sport", annotator=LEAD, final=True)
    service.api.label("d0", "sport", annotator=LEAD)
    changes = [
        ("PATCH", f"/api/annotations/{made[0]}/", {"result": result("Sport")}),
        ("DELETE", f"/api/annotations/{made[1]}/", None),
        ("DELETE", f"/api/tasks/{tasks[2]['id']}/", None),
    ]
    expected = dict.fromkeys(((id_, LEAD) for id_ in ids), "food") | {(ids[0], LEAD): "sport"}
    for at, change in enumerate(changes):
        project.lead.call(*change)
        (project.bridge(service, queue=4) if restarts else bridge).step()
        if at:
            del expected[ids[at], LEAD]
        assert labels(service) == expected
    assert len(service.api.every("/corpora/c/labels")) == 4 + 2 + 2


def test_clearing_a_project_retracts_nothing_until_that_is_allowed(service, project, monkeypatch):
    monkeypatch.setattr(mirror, "MOST_RETRACTED", 2)
    (bridge := project.bridge(service, queue=4)).step()
    for task in project.tasks():
        project.annotate(task, "food")
    bridge.step()
    project.lead.call("DELETE", f"{project.path}/tasks/")
    bridge.step()
    assert len(labels(service)) == 4
    project.bridge(service, allow_mass_retraction=True).step()
    assert labels(service) == {}


def test_a_push_whose_reply_is_lost_makes_no_duplicate(service, project, monkeypatch):
    bridge = project.bridge(service, queue=5)
    call = Api.call

    def lossy(self, method, path, *args, **kwargs):
        reply = call(self, method, path, *args, **kwargs)
        if path.endswith("/import"):
            raise Down("The reply was lost.")
        return reply

    monkeypatch.setattr(Api, "call", lossy)
    with pytest.raises(Down):
        bridge.step()
    bridge.step()
    assert len(set(project.documents())) == len(project.tasks()) == 5


def test_it_outlasts_kills_and_either_side_being_down(serve, connect, studio, project):
    port = free_port()
    rng = random.Random(0)
    done = {}
    service = serve("--port", port, job_workers=0)
    service.api.register(ROWS, labelled=4)

    def label(n):
        for _ in range(n):
            project.annotate(task := project.next(), "food")
            done[task["data"]["doc_id"], LEAD] = "food"

    for _ in range(4):
        bridge = connect(*project.arguments(service), "--queue", 4)
        label(5)
        time.sleep(rng.uniform(0, 0.5))
        bridge.kill()
    bridge = connect(*project.arguments(service), "--queue", 20)
    eventually(lambda: len(project.tasks()) > 30)
    service.stop()
    label(3)
    eventually(lambda: "nextlabel does not answer" in bridge.log.read_text())
    with studio.down():
        service = serve("--port", port, job_workers=0)
    label(20)
    eventually(lambda: labels(service) == done)
    assert len(set(project.documents())) == len(project.tasks())
    bridge.terminate()
    assert (bridge.wait(), TOKEN in bridge.log.read_text()) == (0, False)


def test_a_project_with_tasks_of_its_own_is_ranked_in_place(service, studio, second, caplog):
    caplog.set_level("INFO")
    project = Project(studio.url, config(["sport", "food"]), TRUTH)
    for task in project.tasks()[:4]:
        project.annotate(task, TRUTH[task["data"]["body"]])
    bridge = project.bridge(service, queue=4)
    name = f"label-studio-{project.number}"
    for _ in range(5):
        bridge.step()
        best = service.api.leased(name, n=2, corpus=name)
        both = [(who, project.next(who)) for who in (project.lead, second)]
        assert [f"{name}-{task['id']}" for _, task in both] == best
        for who, task in both:
            project.annotate(task, TRUTH[task["data"]["body"]], who=who)
    assert "Checked: Label Studio serves the ranked tasks first." in caplog.messages
    assert (len(project.tasks()), len(labels(service, name))) == (120, 12)

    project.lead.call("PATCH", f"{project.path}/", {"show_collab_predictions": False})
    project.bridge(service, queue=4).step()
    assert project.lead.get(f"{project.path}/")["model_version"] == "nextlabel"


def test_an_order_that_does_not_take_effect_is_noticed(service, studio, monkeypatch):
    project = Project(studio.url, config(["sport", "food"]), ["", *TRUTH])
    monkeypatch.setattr(
        "nextlabel.platforms.label_studio.LabelStudio._steer", lambda *_, **__: None
    )
    with pytest.raises(Exception, match="does not serve"):
        project.bridge(service, queue=4).step()


def test_shared_ids_edited_texts_and_a_new_corpus_never_put_a_label_on_another_text(
    service, project
):
    project.lead.post(f"{project.path}/import", [{"body": t, "doc_id": "d9"} for t in ("aa", "bb")])
    for task in project.tasks():
        project.annotate(task, "food")

    def labelled():
        project.bridge(service, corpus="c", queue=4, force=True).step()
        own = {id_ for id_, _ in labels(service)}
        return sorted(
            d["text"] for d in service.api.every("/corpora/c/documents") if d["id"] in own
        )

    assert labelled() == ["aa", "bb"]
    project.lead.call("PATCH", f"/api/tasks/{task['id']}/", {"data": {"body": "cc"}})
    project.annotate(pushed := project.tasks()[-1], "food")
    assert labelled() == (expected := sorted(["aa", "cc", pushed["data"]["body"]]))
    service.api.call("DELETE", "/corpora/c")
    service.api.register([row | {"text": row["text"] + " again"} for row in ROWS])
    assert labelled() == expected


def test_with_an_annotators_key_a_stray_task_holds_up_no_label(keyed, project):
    service, key = keyed
    arguments = "connect", *project.arguments(service), "--once", "--key", key
    assert run(*arguments).returncode == 0
    project.annotate(project.next(), "food")
    project.lead.post(f"{project.path}/import", [{"body": "added by hand"}])
    assert "an admin's to add documents" in run(*arguments).stderr
    assert len(labels(service)) == 1


def test_several_choices_aliases_and_a_renamed_class(service, studio):
    xml = config(["sport", "food", "space"], "multiple").replace('"food"', '"food" alias="f"')
    project = Project(studio.url, xml)
    service.api.register(texts.tagged(30), name="m", multi_label=True, classes=["sport", "food"])
    service.api.patch("m", rename={"sport": "games"})
    (bridge := project.bridge(service, corpus="m")).step()
    project.annotate(project.next(), "f", "sport")
    bridge.step()
    assert list(labels(service, "m").values()) == [["games", "food"]]
    assert service.api.get("/corpora/m")["classes"] == ["games", "food", "space"]


def test_a_mistake_gets_a_message_that_says_how_to_mend_it(service, studio, project):
    pictures = Project(studio.url, config(["a"]).replace("<Text", "<Image"))
    several = Project(studio.url, config(["a", "b"], "multiple"))
    for wrong, advice in [
        (["--token", "wrong"], "personal access token"),
        (["--token", "a.b.c"], "personal access token"),
        (["--url", f"{studio.url}/projects/1/data"], "with no page after it"),
        (["--url", f"http://127.0.0.1:{free_port()}"], "Is it running?"),
        (["--url", "localhost:8080"], "such as http://"),
        (["--project", 999], "/projects/3"),
        (["--project", pictures.number], "<Text name="),
        (["--project", several.number], "is not multi-label"),
        (["--corpus", "typo"], "no corpus 'typo'"),
    ]:
        done = run("connect", *project.arguments(service), "--once", *wrong)
        assert (done.returncode, advice in done.stderr) == (1, True), done.stderr


def test_an_annotator_in_a_browser(service, studio, project, connect):
    connect(*project.arguments(service), "--queue", 4, "--suggest")
    first, following, *_ = eventually(project.tasks)
    with project.in_browser() as page:
        suggested, other = sorted(
            ["Sport", "food"], key=lambda c: c.lower() != TRUTH[first["data"]["body"]]
        )
        expect(page.locator(f"input[name={suggested}]")).to_be_checked(timeout=120_000)
        page.locator(f"input[name={other}]").click()
        page.get_by_test_id("bottombar-submit-button").click()
        page.get_by_text(following["data"]["body"]).last.wait_for()
        page.get_by_test_id("bottombar-skip-button").click()
        expected = {
            (first["data"]["doc_id"], LEAD): other.lower(),
            (following["data"]["doc_id"], LEAD): None,
        }
        eventually(lambda: page.wait_for_timeout(100) or labels(service) == expected)
    assert all(v["seconds"] > 0 for v in service.api.every("/corpora/c/labels") if v["source"])


def test_300_labels_of_trec6_beat_the_first_300(serve, studio, second, corpora_folder):
    with gzip.open(Path(corpora_folder) / "trec6.jsonl.gz") as lines:
        rows = list(map(json.loads, lines))
    test, pool = ([rows[at] for at in sorted(part)] for part in split(len(rows), 0))
    answers = {row["text"]: row["label"] for row in pool}
    service = serve(job_workers=0)
    service.api.register(pool)
    service.api.register(pool, labelled=300, name="in-order")
    project = Project(studio.url, config(sorted(set(answers.values()))))
    (bridge := project.bridge(service, corpus="c")).step()
    for _ in range(60):  # a step at a time, so that every run picks the same documents
        for who in [project.lead, second, project.lead, second, second]:
            project.annotate(task := project.next(who), answers[task["data"]["body"]], who=who)
        bridge.step()
    assert len(labels(service)) == 300

    def accuracy(corpus):
        said = service.api.post("/predict", {"texts": [r["text"] for r in test]}, corpus=corpus)
        return sum(
            a["label"] == b["label"] for a, b in zip(said["items"], test, strict=True)
        ) / len(test)

    chosen, in_order = accuracy("c"), accuracy("in-order")
    print(f"Chosen: {chosen:.1%}. In order: {in_order:.1%}.")
    assert chosen > in_order


def test_a_personal_access_token_works_after_its_exchange_has_expired(personal, service, project):
    token, platform, exchanged = personal
    project.bridge(service, token).step()
    assert len(project.tasks()) == 20
    time.sleep(max(0, exchanged + 305 - time.monotonic()))
    with pytest.raises(Exception, match="401"):
        platform._api._api.call("GET", "/api/projects/")
    assert platform.project().title == "A test"


def test_the_ml_backend_fills_labels_in_and_no_token_is_logged(serve, studio, project):
    service = serve(job_workers=0, admin_key="a-key-of-ours", log_level="debug")
    service.api.register(ROWS, labelled=8)
    service.api.probabilities("so that a model has been finished")
    backend = {
        "project": project.number,
        "url": f"{service.url}/corpora/c/label-studio",
        "title": "ours",
    }
    backend |= {
        "auth_method": "BASIC_AUTH",
        "basic_auth_user": "any",
        "basic_auth_pass": "a-key-of-ours",
    }
    project.lead.post("/api/ml/", backend, status=[403])  # so the other tests had the defaults
    with studio.down(ML_BLOCK_LOCAL_IP="false", SSRF_PROTECTION_ENABLED="false"):
        pass
    assert project.lead.post("/api/ml/", backend)["state"] == "CO"
    project.lead.post(f"{project.path}/import", [{"body": "a goal by the striker"}])
    task = project.next()
    assert [each["result"][0]["value"] for each in task["predictions"]] == [{"choices": ["Sport"]}]

    before = service.api.everything()
    project.annotate(task, "food")
    eventually(lambda: "/webhook 200" in service.log.read_text())
    assert service.api.everything() == before
    assert "/setup 200" in service.log.read_text()
    assert TOKEN not in service.log.read_text()
