"""Stored data keeps opening: today's code reads all that a release wrote, whole and unchanged."""

import gzip
import io
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from nextlabel import offline
from tests.releases.projects import MODEL, PROJECTS, ROWS
from tests.support.processes import Serving, eventually, run

NEW_TEXTS = ["goal and soup", "not a rocket, 阴天!", ""]
NEW_VECTORS = [[0, 0.5, 0], [2, 0, -0.25], [1, 1, 1]]
SETTINGS = {"embedding_models": MODEL, "build_wait": 60}
KEYS = {
    "admin": ["--role", "admin"],
    "tool": ["--role", "annotator", "--corpus", "team"],
    "revoked": ["--role", "read-only"],
}


@dataclass
class Written:
    """What a release wrote, and what it read back itself."""

    folder: Path
    keys: dict
    key_list: str
    contents: dict
    leases: list
    predictions: dict
    imports: dict


def contents(api, name):
    """All that is stored of a corpus, with nothing that a model works out."""
    corpus, documents, labels, words = api.everything(name)
    del corpus["status"], corpus["build"]
    return {"corpus": corpus, "documents": documents, "labels": labels, "words": words}


def by_time(found):
    """Release 6f7c60f listed a document's votes as they arrived, and the last one broke a tie."""
    votes = {document["id"]: [] for document in found["documents"]}
    for vote in found["labels"]:
        votes[vote["id"]].append(vote)
    for document in found["documents"]:
        arrived = votes[document["id"]]
        votes[document["id"]] = sorted(arrived, key=lambda vote: vote["time"])
        if votes[document["id"]] != arrived:
            del document["label"]
    return found | {"labels": [vote for each in votes.values() for vote in each]}


def predictions(api, name, propagate):
    vectors = {"vectors": NEW_VECTORS} if name == "own_vectors" else {}
    body = {"texts": NEW_TEXTS, **vectors}
    return api.post("/predict", body, corpus=name, propagate=propagate)["items"]


def imported(api, name, file):
    """The documents and labels that an export gives a new corpus."""
    api.post("/corpora", {"name": "imported", "multi_label": name == "multi_label"})
    api.post("/corpora/imported/documents", file.read_bytes())
    found = contents(api, "imported")
    api.call("DELETE", "/corpora/imported")
    return {"documents": found["documents"], "labels": found["labels"]}


def assert_keeps(old, new, path=""):
    """Today's value equals the release's, except that an object may have gained fields."""
    if isinstance(old, dict):
        for key in old:
            assert key in new, f"{path}.{key}"
            assert_keeps(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list):
        assert len(old) == len(new), path
        for position, pair in enumerate(zip(old, new, strict=True)):
            assert_keeps(*pair, f"{path}[{position}]")
    else:
        assert old == new, path


def assert_backs_up_the_same(written, folder, **settings):
    """A backup shows what the API does not, such as vectors and the words' carried posteriors."""
    assert run("backup", "--to", folder, **settings).returncode == 0
    for name in PROJECTS:
        old, new = (backup_lines(each, name) for each in (written.folder, folder))
        for line in old:
            line.get("votes", []).sort(key=lambda vote: vote["time"])
        assert_keeps(old, new, name)


def backup_lines(folder, name):
    with gzip.open(folder / f"{name}.backup.jsonl.gz") as file:
        lines = [json.loads(line) for line in file]
    del lines[0]["format"]
    return lines


@pytest.fixture(scope="module")
def written(release_python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    command = [release_python, "-Im", "nextlabel"]

    def nextlabel(*arguments):
        done = run(*arguments, command=command, data_dir=folder / "data")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    keys = {name: nextlabel("keys", "create", name, *flags) for name, flags in KEYS.items()}
    nextlabel("keys", "revoke", "revoked")
    serving = Serving(
        folder / "log", "--demo", command=command, data_dir=folder / "data", **SETTINGS
    )
    api = serving.api.using(keys["admin"])
    found = Written(folder, keys, nextlabel("keys", "list"), {}, [], {}, {})
    try:
        for name, create in PROJECTS.items():
            create(api, name)
            found.contents[name] = by_time(contents(api, name))
            for propagate in False, True:
                found.predictions[name, propagate] = predictions(api, name, propagate)
                model = api.download(f"/corpora/{name}/model", propagate=propagate)
                (folder / f"{name}-{propagate}.npz").write_bytes(model)
            for form in "csv", "jsonl":
                file = folder / f"{name}.{form}"
                file.write_bytes(api.download(f"/corpora/{name}/export", format=form))
                found.imports[name, form] = by_time(imported(api, name, file))
        found.leases = api.every("/corpora/team/leases")
        nextlabel("backup", "--to", folder)
    finally:
        serving.stop()
    return found


@pytest.fixture
def upgraded(written, serve, tmp_path):
    """Today's service, on a copy of the release's data folder."""
    subprocess.run(["cp", "-a", written.folder / "data", tmp_path], check=True)
    return serve(**SETTINGS).api


def test_the_data_folder_opens_and_the_work_goes_on(written, upgraded, tmp_path):
    assert_backs_up_the_same(written, tmp_path, data_dir=tmp_path / "data")
    api = upgraded.using(written.keys["admin"])
    assert written.leases
    assert_keeps(written.leases, api.every("/corpora/team/leases"))
    for name in PROJECTS:
        assert_keeps(written.contents[name], contents(api, name))
        assert len(predictions(api, name, propagate=True)) == len(NEW_TEXTS)
        assert len(api.leased("annotator-4", corpus=name, n=5)) == 5
        assert api.get(f"/corpora/{name}/progress")["labels"] > 0

    assert not api.post("/corpora/paper/rounds")["ended"]
    api.label("d70", "sport", "team")  # the class's former name
    labels = api.every("/corpora/team/labels")
    assert ("d70", "Games") in [(each["id"], each["label"]) for each in labels]
    for name in "multi_label", "own_vectors":  # a repeat is known by its stored digest
        PROJECTS[name](api, name)


def test_keys_keep_their_roles_and_corpora(written, upgraded, tmp_path):
    assert run("keys", "list", data_dir=tmp_path / "data").stdout.strip() == written.key_list
    tool = upgraded.using(written.keys["tool"])
    tool.label("d70", "food", "team")
    tool.refusal(403, "GET", "/corpora/paper")
    tool.refusal(403, "DELETE", "/corpora/team")
    upgraded.using(written.keys["revoked"]).refusal(401, "GET", "/corpora")
    upgraded.refusal(401, "GET", "/corpora")


def test_backups_restore(written, api, server, tmp_path):
    done = run("restore", *written.folder.glob("*.backup.jsonl.gz"), redis_url=server.url)
    assert done.returncode == 0, done.stderr
    assert_backs_up_the_same(written, tmp_path, redis_url=server.url)
    for name in PROJECTS:
        restored = contents(api, name)
        restored["corpus"]["version"] = written.contents[name]["corpus"]["version"]  # it restarts
        assert_keeps(written.contents[name], restored)
    assert not api.post("/corpora/paper/rounds")["ended"]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
@pytest.mark.parametrize("name", PROJECTS)
def test_exports_import_as_they_did(written, api, name, form):
    assert written.imports[name, form]["labels"]
    assert_keeps(
        written.imports[name, form], imported(api, name, written.folder / f"{name}.{form}")
    )


@pytest.mark.parametrize("propagate", [False, True])
@pytest.mark.parametrize("name", PROJECTS)
def test_model_files_give_the_releases_answers(written, name, propagate):
    classifier = offline.load(written.folder / f"{name}-{propagate}.npz")
    vectors = NEW_VECTORS if name == "own_vectors" else None
    items = written.predictions[name, propagate]

    assert classifier.classes == list(items[0]["probabilities"])
    expected = [list(item["probabilities"].values()) for item in items]
    np.testing.assert_allclose(classifier.probabilities(NEW_TEXTS, vectors), expected, atol=1e-5)
    answers = [item.get("labels", item.get("label")) for item in items]
    assert classifier.predict(NEW_TEXTS, vectors) == answers


def test_a_release_and_today_run_side_by_side_on_one_redis(release_python, serve, api, server):
    old = serve(command=[release_python, "-Im", "nextlabel"], redis_url=server.url).api
    old.register(ROWS, labelled=12)
    for turn, each in enumerate([old, api, old, api]):
        (leased,) = each.leased(f"annotator-{turn}", n=1)
        each.label(leased, "food", annotator=f"annotator-{turn}")
        assert each.get("/predict", propagate=True, limit=1)["items"]
    assert_keeps(contents(old, "c"), contents(api, "c"))
    assert api.get("/corpora/c")["counts"]["labelled"] == 16


def test_a_release_takes_a_lease_for_review_for_expired(release_python, serve, api, server):
    old = serve(command=[release_python, "-Im", "nextlabel"], redis_url=server.url).api
    old.register(ROWS, labelled=30)
    old.label("d0", "food", annotator="a")
    assert api.post("/corpora/c/review", annotator="b")["items"][0]["id"] == "d0"
    assert old.every("/corpora/c/leases") == []
    assert len(set(old.leased("b", n=5)) - {"d0"}) == 5


def test_a_corpus_that_named_its_model_is_pinned_only_when_asked(written, upgraded):
    api = upgraded.using(written.keys["admin"])
    path = "/corpora/embeddings"

    def model_file():
        eventually(lambda: api.get(path)["status"] == "ready")
        return offline.load(io.BytesIO(api.download(f"{path}/model"))).about

    api.post(f"{path}/documents", {"documents": ROWS[40:45]})
    (used,) = model_file().encoders
    assert (used.weights, used.window, used.max_windows) == ("onnx/model_quantized.onnx", 256, 1)
    assert (api.get(path)["encoders"], api.get(path)["encoder_details"]) == ([MODEL], [])

    (pinned,) = api.patch("embeddings", embeddings=MODEL)["encoder_details"]
    about = model_file()
    assert (about.format, about.encoders[0].digest) == (2, pinned["digest"])
    assert pinned["digest"] != used.digest
    assert api.get(path)["counts"]["labelled"] == 14


def test_a_release_refuses_a_pinned_encoder_and_reads_the_corpus_without_it(
    release_python, serve, replica, server, tmp_path
):
    command = [release_python, "-Im", "nextlabel"]
    old = serve(command=command, redis_url=server.url).api
    api = replica(**SETTINGS)
    api.register(ROWS[:20], labelled=9, embeddings=True)

    def restore(folder):
        assert run("backup", "--to", folder, redis_url=server.url).returncode == 0
        file = folder / "c.backup.jsonl.gz"
        return run("restore", file, "--name", "again", command=command, redis_url=server.url)

    assert "format 2" in old.refusal(409, "GET", "/corpora/c")
    assert "format 2" in restore(tmp_path).stderr
    api.patch(embeddings=False)
    assert old.get("/corpora/c")["counts"]["labelled"] == 9
    assert restore(tmp_path).returncode == 0


def test_a_release_refuses_teachers_and_reads_the_corpus_without_them(
    release_python, serve, api, server, database, tmp_path
):
    command = [release_python, "-Im", "nextlabel"]
    old = serve(command=command, redis_url=server.url).api
    old.register(ROWS[:20], labelled=9)
    before = contents(old, "c")
    api.answer(*({"id": row["id"], "label": "food"} for row in ROWS[5:20]))

    def stored():
        keys = [key for key in database.keys("nextlabel:{*") if b":derived:" not in key]
        return {key: database.dump(key) for key in keys}

    def restore():
        assert run("backup", "--to", tmp_path, redis_url=server.url).returncode == 0
        file = tmp_path / "c.backup.jsonl.gz"
        return run("restore", file, "--name", "again", command=command, redis_url=server.url)

    taught = stored()
    for method, path, body in [
        ("GET", "", None),
        ("PATCH", "", {"rename": {"food": "meals"}}),
        ("POST", "/labels", {"labels": [{"id": "d15", "label": "food"}]}),
        ("POST", "/documents/delete", {"ids": ["d15"]}),
        ("DELETE", "", None),
    ]:
        assert "format 2" in old.refusal(409, method, f"/corpora/c{path}", body)
    assert (
        "format 2" in run("backup", "--to", tmp_path, command=command, redis_url=server.url).stderr
    )
    assert "format 2" in restore().stderr
    assert stored() == taught

    api.call("DELETE", "/corpora/c/teachers/m")
    before["corpus"]["version"] += 2
    assert contents(old, "c") == before
    assert restore().returncode == 0


def test_a_release_refuses_comments_and_restores_a_backup_without_them(
    release_python, serve, api, server, tmp_path
):
    command = [release_python, "-Im", "nextlabel"]
    old = serve(command=command, redis_url=server.url).api
    old.register(ROWS[:20], labelled=9)

    def restore():
        assert run("backup", "--to", tmp_path, redis_url=server.url).returncode == 0
        file = tmp_path / "c.backup.jsonl.gz"
        return run("restore", file, "--name", "again", command=command, redis_url=server.url)

    api.label("d15", "food", annotator="a")
    api.post("/corpora/c/labels/delete", {"annotator": "a"})
    api.call("PATCH", "/corpora/c/documents", {"documents": [{"id": "d0", "meta": {"a": 1}}]})
    assert_keeps(contents(old, "c"), contents(api, "c"))

    api.label("d15", "food", comment="A menu")
    assert "format 2" in old.refusal(409, "GET", "/corpora/c/labels")
    assert "format 2" in restore().stderr

    api.label("d15", "food")
    assert restore().returncode == 0
    assert old.get("/corpora/again")["counts"]["labelled"] == 10
