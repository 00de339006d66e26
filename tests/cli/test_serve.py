"""`nextlabel serve` as a real process, with gunicorn and its own Redis."""

import json
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from nextlabel.learning.selection.strategies import STRATEGIES
from tests.support import EXAMPLE, ROOT, processes, texts
from tests.support.processes import alive, eventually

ROWS = texts.documents(60)


@pytest.mark.smoke
def test_the_demo_answers_at_once_and_steps_aside(serve):
    serving = serve("--demo")
    assert serving.url.startswith("http://127.0.0.1:")
    reply = serving.api.get("/select", n=3)
    assert (reply["corpus"], reply["cold_start"], len(reply["items"])) == ("example", False, 3)
    serving.api.register(ROWS)
    assert serving.api.get("/select")["corpus"] == "c"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_stops_with_its_children_and_keeps_the_data(serve, tmp_path, stop):
    folder = tmp_path / "a folder whose path is too long for a socket 100%" / ("é" * 40)
    serving = serve("--data-dir", folder)
    serving.api.register(ROWS, labelled=6)
    before = serving.api.everything()
    family = serving.family()

    serving.process.send_signal(stop)

    assert serving.process.wait(60) == 0
    assert len(family) >= 5
    assert not any(map(alive, family))
    assert "Traceback" not in serving.log.read_text()
    assert serve("--data-dir", folder).api.everything() == before


def test_after_kill_9_the_next_start_adopts_the_server(serve, tmp_path):
    first = serve()
    first.api.register(ROWS, labelled=6)
    before = first.api.everything()
    family = first.family()
    pid = (tmp_path / "data/truth/pid").read_text()
    first.process.kill()
    first.process.wait()

    second = serve()

    assert second.api.everything() == before
    assert (tmp_path / "data/truth/pid").read_text() == pid
    second.stop()
    eventually(lambda: not any(map(alive, family)))


def test_a_killed_redis_is_started_again_with_every_label(serve, tmp_path):
    serving = serve()
    serving.api.register(ROWS, labelled=6)
    before = serving.api.everything()
    pid = int((tmp_path / "data/truth/pid").read_text())
    (victim,) = (process for process in serving.family() if process.pid == pid)
    victim.kill()
    eventually(lambda: not alive(victim) and serving.api.send("GET", "/readyz").ok)
    assert serving.api.everything() == before


def test_what_stops_a_start_is_said_plainly(serve, tmp_path):
    port = urlsplit(serve().url).port
    (tmp_path / "file").touch()
    for settings, cause in [
        ({"port": port, "data_dir": tmp_path / "other"}, "Choose another --port"),
        ({}, "Another nextlabel is using"),
        ({"data_dir": tmp_path / "file"}, "File exists"),
        ({"host": "0.0.0.0", "data_dir": tmp_path / "other"}, "Set NEXTLABEL_ADMIN_KEY"),
        ({"cors_origins": "*"}, "NEXTLABEL_CORS_ORIGINS takes origins"),
        ({"workers": "many"}, "NEXTLABEL_WORKERS is not valid"),
        ({"redis_url": "localhost"}, "A Redis URL must look like"),
        ({"redis_url": f"unix://{tmp_path}/none"}, "Redis did not answer"),
    ]:
        done = processes.run("serve", **{"port": 0, "data_dir": tmp_path / "data"} | settings)
        assert done.returncode == 1
        assert cause in done.stderr
        assert "Traceback" not in done.stderr


def test_two_processes_on_one_redis_give_the_same_answers(serve, server, database):
    a, b = (serve(redis_url=server.url).api for _ in range(2))
    a.register(ROWS, labelled=6)
    before = b.probabilities("soup")["food"]
    a.post("/corpora/c/labels", {"labels": texts.labels(ROWS[7:30:2])})
    assert b.probabilities("soup")["food"] > before
    for strategy in STRATEGIES:
        assert a.get("/select", strategy=strategy) == b.get("/select", strategy=strategy)
    assert a.get("/predict", propagate=True) == b.get("/predict", propagate=True)


def exchange(url, message):
    with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as connection:
        connection.sendall(message)
        connection.shutdown(socket.SHUT_WR)
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    assert b"application/problem+json" in head
    return json.loads(body)


def test_broken_http_gets_a_problem_and_half_a_file_is_not_imported(serve):
    serving = serve()
    serving.api.post("/corpora", {"name": "c"})
    assert (
        "too large"
        in exchange(serving.url, b"GET /" + b"a" * 9000 + b" HTTP/1.1\r\n\r\n")["detail"]
    )
    start = b"POST /corpora/c/documents HTTP/1.1\r\nHost: localhost\r\n"
    line = b'{"text":"a"}\n'
    for rest in b"Content-Length: 99\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\nd\r\n":
        assert exchange(serving.url, start + rest + line)["status"] == 400
    assert serving.api.every("/corpora/c/documents") == []


def test_the_example_script_drives_the_loop(serve):
    serving = serve()
    command = [sys.executable, ROOT / "examples/loop.py", EXAMPLE, "--url", serving.url]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert [line.split()[0] for line in lines] == ["labels", "25", "50", "75", "80"]
    assert float(lines[-1].split()[1].rstrip("%")) > 60
    assert serving.api.get("/corpora")["items"] == []
