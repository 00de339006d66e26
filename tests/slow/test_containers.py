"""The Dockerfile and the Compose file, as far as they can be run with no container engine."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest
import requests

from nextlabel.store import engine
from tests.support import ROOT, texts
from tests.support.client import Client
from tests.support.processes import environ, eventually, free_port

KEY = "0123456789abcdef0123456789"

pytestmark = pytest.mark.xdist_group("containers")


def test_hadolint_has_no_complaint():
    subprocess.run(["hadolint", ROOT / "Dockerfile"], check=True)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The Dockerfile's steps, replayed with a clean folder for `/`. Returns its settings."""
    root = tmp_path_factory.mktemp("root")
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
    text = re.sub(r"(?<=[ =:])/(?=opt|src|data)", f"{root}/", text)
    context = {line[1:] for line in (ROOT / ".dockerignore").read_text().split() if line[0] == "!"}
    settings, folder = {"PATH": f"{Path(sys.executable).resolve().parent}:/usr/bin:/bin"}, None
    found = {"ENV": settings}
    for step, rest in re.findall(r"^([A-Z]+) (.*)", text, re.M):
        if step == "WORKDIR":
            (folder := Path(rest)).mkdir(exist_ok=True)
        elif step == "RUN":
            subprocess.run(rest, shell=True, check=True, cwd=folder, env=environ() | settings)
        elif step == "COPY" and rest.startswith("--from"):
            *_, source, target = rest.split()
            assert (source, Path(source).is_dir()) == (target, True)
        elif step == "COPY":
            *sources, target = rest.split()
            assert set(sources) <= context
            for source in sources:
                copy = shutil.copytree if (ROOT / source).is_dir() else shutil.copy
                copy(ROOT / source, folder / target)
        elif step == "ENV":
            settings |= dict(p.split("=") for p in shlex.split(rest.replace("$PATH", str(root))))
        elif step in ("HEALTHCHECK", "ENTRYPOINT", "CMD"):
            found[step] = json.loads(rest[rest.index("[") :])
    shutil.rmtree(root / "src")  # the last stage has none of it
    settings |= {"HOME": "/nonexistent", "NEXTLABEL_HOST": "127.0.0.1"}
    return found


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
    assert process.returncode == 0


def run_the_loop(image, env):
    eventually(
        lambda: subprocess.run(image["HEALTHCHECK"], env=env, capture_output=True).returncode == 0
    )
    url = f"http://127.0.0.1:{env['NEXTLABEL_PORT']}"
    assert requests.get(f"{url}/corpora").status_code == 401
    api = Client.of_url(url).using(KEY)
    assert api.register(texts.documents(30), labelled=6)["status"] == "building"
    eventually(lambda: api.get("/corpora/c")["status"] == "ready")
    assert len(api.selected()) == 10


def test_the_image_serves_by_itself(image):
    more = {"PORT": str(free_port()), "ADMIN_KEY": KEY, "BACKGROUND_SIZE": "0"}
    env = image["ENV"] | {f"NEXTLABEL_{name}": value for name, value in more.items()}
    assert subprocess.run(image["HEALTHCHECK"], env=env, capture_output=True).returncode == 1
    with running(image["ENTRYPOINT"] + image["CMD"], env=env) as process:
        run_the_loop(image, env)
        assert any(
            "/opt/valkey/" in child.exe() for child in psutil.Process(process.pid).children()
        )


def compose(**variables):
    command = ["docker-compose", "-f", ROOT / "deploy/compose.yaml", "--env-file", os.devnull]
    command += ["config", "--format", "json"]
    return subprocess.run(command, env=environ(**variables), capture_output=True, text=True)


def test_compose_needs_a_key():
    assert "openssl rand" in compose().stderr


def test_the_services_of_the_compose_file_work_together(image, tmp_path):
    services = json.loads(compose(admin_key=KEY).stdout)["services"]
    ports = {name: str(free_port()) for name in services}

    def local(name):
        own = json.dumps(services[name]["environment"])
        own = re.sub(r"//(\w+):6379", lambda host: f"//127.0.0.1:{ports[host[1]]}", own)
        more = {"NEXTLABEL_PORT": ports[name], "NEXTLABEL_BACKGROUND_SIZE": "0"}
        return image["ENV"] | json.loads(own) | more

    with ExitStack() as stack:
        for name in "redis", "cache":
            (folder := tmp_path / name).mkdir()
            command = [engine.find().path, *services[name]["command"][1:]]
            command += ["--bind", "127.0.0.1", "--port", ports[name], "--logfile", "log"]
            stack.enter_context(running(command, cwd=folder))
            eventually(lambda log=folder / "log": log.exists() and "Ready" in log.read_text())
        with (tmp_path / "log").open("w") as log:
            for name in "api", "worker":
                command = image["ENTRYPOINT"] + (services[name].get("command") or image["CMD"])
                stack.enter_context(running(command, env=local(name), stderr=log))
        run_the_loop(image, local("api"))
    assert '"level":"warning"' not in (tmp_path / "log").read_text()
