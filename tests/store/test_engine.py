import json

import pytest

from nextlabel.errors import CannotStart
from nextlabel.store import engine
from nextlabel.store.embedded import Server
from nextlabel.store.engine import Engine


def test_data_stays_with_the_engine_that_wrote_it():
    assert Engine("redis", 8, "").reads(Engine("redis", 7, ""))
    assert not Engine("redis", 7, "").reads(Engine("redis", 8, ""))
    assert not Engine("valkey", 9, "").reads(Engine("redis", 7, ""))


def test_a_folder_that_no_server_here_can_read_is_not_opened(tmp_path):
    (tmp_path / "engine.json").write_text(json.dumps({"name": "redis", "major": 99, "path": ""}))
    with pytest.raises(CannotStart, match="needs redis-server 99 or later"):
        Server(tmp_path, durable=True).start()


def test_a_failed_download_names_the_ways_out(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(engine, "user_cache_path", lambda *args, **kwargs: tmp_path)
    (tmp_path / "rattler.py").write_text("raise OSError('no network')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(CannotStart, match=r"no network.*on PATH.*NEXTLABEL_REDIS_URL"):
        engine.find()


def test_a_server_that_cannot_load_its_data_says_why(tmp_path):
    (tmp_path / "appendonlydir").mkdir()
    (tmp_path / "appendonlydir/appendonly.aof.manifest").write_text("damaged\n")
    with pytest.raises(CannotStart, match="manifest"):
        Server(tmp_path, durable=True).start()
