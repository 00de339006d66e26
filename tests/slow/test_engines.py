"""A backup moves a corpus from Redis to Valkey and back, which their own files cannot."""

import json
import os
import shutil
import subprocess
import sys

from tests.cli.test_backup import fill, seen
from tests.support.processes import run


def test_a_backup_moves_between_redis_and_valkey(serve, tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "nextlabel.store.engine", tmp_path / "conda"], check=True)
    (tmp_path / "debian").mkdir()
    (tmp_path / "debian/redis-server").symlink_to(shutil.which("redis-server"))
    paths = {"redis": tmp_path / "debian", "valkey": tmp_path / "conda/bin"}
    states = []
    for step, engine in enumerate(["redis", "valkey", "redis"]):
        monkeypatch.setenv("PATH", os.fspath(paths[engine]))
        folder = tmp_path / f"data{step}"
        api = serve(data_dir=folder).api
        if step:
            assert run("restore", tmp_path / "c.backup.jsonl.gz", data_dir=folder).returncode == 0
        else:
            fill(api)
        states.append(seen(api))
        assert json.loads((folder / "truth/engine.json").read_text())["name"] == engine
        assert run("backup", "--to", tmp_path, data_dir=folder).returncode == 0
    assert states == [states[0]] * 3
