"""Which files make the vectors: folders, the hub's commits, and the operator's settings."""

import hashlib
import re
import shutil
from dataclasses import replace

import httpx2
import huggingface_hub
import msgspec
import numpy as np
import pytest
from huggingface_hub.utils import _http

from nextlabel.encoders import RECOMMENDED, Changed, EncoderError, Identity, files, load, loading
from nextlabel.errors import CannotStart
from nextlabel.settings import ModelOptions, Settings
from tests.support import toy_model as toy

NAME = "maker/toy"
OLD, NEW = "a" * 40, "b" * 40


class Hub:
    """Answers the hub's own client, with no socket, for one repository with two commits."""

    def __init__(self, folder):
        self.folders = {OLD: folder / "old", NEW: folder / "new"}
        toy.write(self.folders[OLD], data_file="model.onnx_data")
        toy.write(self.folders[NEW], data_file="model.onnx_data", table=-toy.TABLE)
        (self.folders[OLD] / "pytorch_model.bin").write_text("unused")
        self.main = OLD
        self.failure = None  # a status, or an exception
        self.downloads = []

    def answer(self, request):
        if isinstance(self.failure, Exception):
            raise self.failure
        route = re.search(rf"{NAME}/(revision|tree|resolve)/(\w+)/?(.*)", request.url.path)
        if self.failure or NAME not in request.url.path:
            return httpx2.Response(self.failure or 401)
        kind, revision, name = route.groups() if route else ("revision", "main", "")
        commit = self.main if revision == "main" else revision
        if commit not in self.folders:
            return httpx2.Response(404, headers={"X-Error-Code": "RevisionNotFound"})
        folder = self.folders[commit]
        if kind == "revision":
            return httpx2.Response(200, json={"id": NAME, "sha": commit})
        if kind == "tree":
            sizes = {p: p.stat().st_size for p in folder.rglob("*") if p.is_file()}
            tree = [
                {"type": "file", "path": str(path.relative_to(folder)), "size": size, "oid": "0"}
                for path, size in sizes.items()
            ]
            return httpx2.Response(200, json=tree)
        content = (folder / name).read_bytes()
        etag = hashlib.new("sha256" if "onnx" in name else "sha1", content).hexdigest()
        if request.method == "GET":
            self.downloads.append(name)
        return httpx2.Response(
            200, headers={"X-Repo-Commit": commit, "ETag": etag}, content=content
        )


@pytest.fixture
def hub(tmp_path, monkeypatch):
    mock = Hub(tmp_path)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(_http.time, "sleep", lambda seconds: None)
    huggingface_hub.set_client_factory(
        lambda: httpx2.Client(transport=httpx2.MockTransport(mock.answer))
    )
    restart()
    yield mock
    huggingface_hub.set_client_factory(_http.default_client_factory)


def restart():
    loading._loaded.clear()


def vector(encoder):
    return encoder.encode(["red"])[0]


def test_an_identity_survives_json_and_its_key_depends_on_every_field(tmp_path):
    identity = load(toy.write(tmp_path), Settings()).identity
    assert msgspec.json.decode(msgspec.json.encode(identity), type=Identity).key == identity.key
    fields = vars(identity)
    keys = {replace(identity, **{field: "x"}).key for field in fields}
    assert len(keys - {identity.key}) == len(fields)


def test_the_key_that_stored_vectors_are_kept_under_stays_the_same():
    identity = Identity("模型", None, "model.onnx", "abc", 8, prefix='"query":\n\x1f')
    assert identity.key == "26fa966e8e7002f2"


@pytest.mark.parametrize("file", ["onnx/data", "tokenizer.json", "1_Pooling/config.json"])
def test_a_changed_file_is_noticed(tmp_path, file):
    name = toy.write(tmp_path, data_file="data")
    pinned = load(name, Settings()).identity
    with (tmp_path / file).open("a") as changed:
        changed.write(" ")
    assert load(name, Settings()).identity.digest != pinned.digest
    restart()
    with pytest.raises(Changed, match=f"digest was {pinned.digest[:12]}"):
        load(name, Settings(), pinned)


def test_a_pinned_model_keeps_its_weights_prefix_and_window_when_the_settings_change(tmp_path):
    toy.write(tmp_path)
    toy.write_graph(tmp_path, "other.onnx", table=-toy.TABLE)
    first = load("m", toy.settings("m", model=tmp_path, weights="other.onnx", prefix="blue "))
    for settings in toy.settings("m", model=tmp_path, window=32), Settings():
        restart()
        again = load("m", settings, first.identity)
        assert again.identity == first.identity
        np.testing.assert_array_equal(vector(again), vector(first))
    (tmp_path / "other.onnx").unlink()
    restart()
    with pytest.raises(Changed, match=r"no longer has other\.onnx"):
        load("m", Settings(), first.identity)


def test_a_pinned_model_comes_from_where_the_operator_says(tmp_path):
    pinned = load("m", toy.settings("m", model=toy.write(tmp_path / "a"))).identity
    other = toy.write(tmp_path / "b", table=-toy.TABLE)
    with pytest.raises(Changed):
        load("m", toy.settings("m", model=other), pinned)
    moved = (tmp_path / "a").rename(tmp_path / "c")
    assert load("m", toy.settings("m", model=moved), pinned).identity == pinned


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"weights": "../model.onnx"}, "has no ../model.onnx"),
        ({"weights": "config.json"}, "has no config.json that can be run"),
        ({"revision": "v2"}, "takes no `revision`"),
        ({"model": "/no/such/folder"}, "no such folder"),
    ],
)
def test_options_that_do_not_fit_the_model_are_refused(tmp_path, options, reason):
    toy.write_graph(tmp_path, "model.onnx")
    name = toy.write(tmp_path / "model")
    with pytest.raises(EncoderError, match=reason):
        load(name, toy.settings(name, **options))


def test_only_the_files_that_are_needed_are_downloaded(hub):
    assert load(NAME, Settings()).identity.revision == OLD
    assert "onnx/model.onnx_data" in hub.downloads
    assert "pytorch_model.bin" not in hub.downloads


def test_a_pinned_commit_is_fetched_after_the_hub_has_moved_on(hub, tmp_path):
    old = load(NAME, Settings())
    hub.main = NEW
    assert load(NAME, Settings()).identity == old.identity
    assert load(NAME, toy.settings(NAME, revision=NEW)).identity.revision == NEW

    shutil.rmtree(tmp_path / "cache")
    restart()
    np.testing.assert_allclose(vector(load(NAME, Settings())), -vector(old))
    np.testing.assert_allclose(vector(load(NAME, Settings(), old.identity)), vector(old))


def test_a_record_cannot_choose_the_revision_of_trusted_code(hub):
    pinned = load(NAME, toy.settings(NAME, revision=NEW)).identity
    with pytest.raises(Changed):
        load(NAME, toy.settings(NAME, revision=OLD, trust_remote_code=True), pinned)


def test_a_cached_model_loads_without_a_request_or_a_hash_of_its_weights(hub, monkeypatch):
    identity = load(NAME, Settings()).identity
    restart()
    hub.failure = AssertionError("The hub was asked.")
    hashed = []
    plain = files._hash
    monkeypatch.setattr(files, "_hash", lambda path, *r: hashed.append(path) or plain(path, *r))
    assert load(NAME, Settings()).identity == identity
    assert {path.suffix for path in hashed} == {".json"}


def test_a_cache_that_another_program_filled_loads_while_the_hub_is_down(hub, tmp_path):
    identity = load(NAME, Settings()).identity
    [trees] = (tmp_path / "cache").glob("*/trees")
    shutil.rmtree(trees)
    restart()
    hub.failure = httpx2.ConnectError("down")
    assert load(NAME, Settings()).identity == identity


def test_a_copy_in_a_folder_is_the_same_model(hub):
    pinned = load(NAME, Settings()).identity
    copy = toy.settings(NAME, model=hub.folders[OLD])
    assert load(NAME, copy).identity.digest == pinned.digest
    assert load(NAME, copy, pinned).identity == pinned


@pytest.mark.parametrize(
    ("name", "revision", "failure", "reason", "is_transient"),
    [
        ("maker/typo", None, None, "no such model", False),
        (NAME, None, 403, "HF_TOKEN", False),
        (NAME, "v9", None, "no such revision", False),
        (NAME, None, 503, "cannot be reached", True),
        (NAME, None, httpx2.ConnectError("down"), "cannot be reached", True),
        (NAME, OLD, httpx2.ConnectError("down"), "cannot be reached", True),
    ],
)
def test_the_hubs_failures_are_told_apart(hub, name, revision, failure, reason, is_transient):
    hub.failure = failure
    with pytest.raises(EncoderError, match=reason) as raised:
        load(name, toy.settings(name, revision=revision))
    assert raised.value.is_transient == is_transient


def test_models_are_listed_with_commas_or_as_json():
    assert Settings(embedding_models=" a/b, /my models/c ,").models == ["a/b", "/my models/c"]
    listed = Settings(embedding_models='{"a/b": {}, "c": {"prefix": "x, y: "}}').model_options
    assert listed == {"a/b": ModelOptions(), "c": ModelOptions(prefix="x, y: ")}


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ('{"a": {}', "truncated"),
        ('["a"]', "Expected `object`"),
        ('{"a": {"key": "secret"}}', "unknown field `key`"),
        ('{"a": {"window": 0}}', ">= 16"),
        ('{"a": {"url": "http://localhost", "revision": "v1"}}', "do not go with `url`"),
        ('{"a": {"batch_size": 8}}', "need a `url`"),
    ],
)
def test_a_list_that_is_not_valid_stops_the_start(value, reason):
    with pytest.raises(CannotStart, match=f"NEXTLABEL_EMBEDDING_MODELS.*{reason}") as raised:
        Settings(embedding_models=value)
    assert "secret" not in str(raised.value)


def test_the_default_encoder_is_allowed_and_may_be_named_by_language():
    settings = Settings(embedding_models="a", default_encoder="english")
    assert settings.default_encoder == RECOMMENDED["english"]
    assert settings.models == ["a", RECOMMENDED["english"]]
    own = Settings(embedding_models='{"english": {"model": "b"}}', default_encoder="english")
    assert own.model_options[own.default_encoder].model == "b"


def test_a_listed_language_stands_for_its_recommended_model(hub, monkeypatch):
    monkeypatch.setitem(RECOMMENDED, "english", NAME)
    settings = Settings(embedding_models="english")
    identity = load("english", settings).identity
    assert (identity.name, identity.source) == ("english", NAME)
    restart()
    assert load("english", settings, identity).identity == identity
