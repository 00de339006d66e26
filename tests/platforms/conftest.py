"""Real platforms on loopback, each from an environment of its own: see `make test-platforms`."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from itertools import count

import pytest
import requests

from tests.releases.conftest import RELEASES
from tests.support import ROOT, texts
from tests.support.processes import COMMAND, Serving, environ, eventually, free_port, run

LEAD, PASSWORD, TOKEN = "lead@example.com", "a-test-password", "0123456789abcdef" * 2 + "01234567"
ROWS = texts.documents(120)
TRUTH = {row["text"]: row["label"] for row in ROWS}
PAGE = 100  # the most tasks that Label Studio gives at once
_QUIET = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
}


class Platform:
    """A server that a test can stop and start."""

    def __init__(self, command, port, folder, **variables):
        self.url = f"http://127.0.0.1:{port}"
        self._command = command
        self._folder = folder
        self.variables = {name: str(value) for name, value in variables.items()}

    def start(self, **more):
        with (self._folder / "log").open("a") as log:
            options = {"stdout": log, "stderr": log, "cwd": self._folder, "start_new_session": True}
            self._process = subprocess.Popen(
                self._command, env=environ() | self.variables | more, **options
            )
        eventually(self._answers, 600)

    def _answers(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/v1/me", allow_redirects=False).status_code < 500

    def stop(self):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    @contextmanager
    def down(self, **then):
        self.stop()
        yield
        self.start(**then)


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """With its default security settings, apart from allowing legacy tokens, and short pages."""
    folder = tmp_path_factory.mktemp("label-studio")
    port = free_port()
    command = [ROOT / ".venv/label-studio/bin/label-studio", "start", "--no-browser"]
    command += ["--internal-host", "127.0.0.1", "--port", str(port), "--username", LEAD]
    command += ["--password", PASSWORD, "--user-token", TOKEN, "--enable-legacy-api-token"]
    variables = {"LABEL_STUDIO_BASE_DATA_DIR": folder, "TASK_API_PAGE_SIZE_MAX": PAGE} | _QUIET
    # This signs tokens. One generated key in 50 starts with "$", and is lost at the next restart.
    variables["SECRET_KEY"] = "a-key-for-tests-" * 3
    platform = Platform(command, port, folder, **variables)
    platform.start()
    yield platform
    platform.stop()


@pytest.fixture(scope="session")
def doccano(tmp_path_factory):
    """Under gunicorn directly, since `doccano webserver` would listen on every address."""
    folder = tmp_path_factory.mktemp("doccano")
    port = free_port()
    programs = ROOT / ".venv/doccano/bin"
    env = environ() | {"DOCCANO_HOME": str(folder)}
    for arguments in ["init"], ["createuser", "--username", "lead", "--password", PASSWORD]:
        subprocess.run([programs / "doccano", *arguments], env=env, check=True, capture_output=True)
    (folder / "served.py").write_text("import backend.cli\nfrom config.wsgi import application\n")
    command = [programs / "gunicorn", "--bind", f"127.0.0.1:{port}", "served"]
    platform = Platform(command, port, folder, DOCCANO_HOME=folder)
    platform.start()
    yield platform
    platform.stop()


@pytest.fixture(scope="session")
def shared_service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    serving = Serving(folder / "log", data_dir=folder / "data", job_workers=0)
    yield serving
    serving.stop()


@pytest.fixture
def service(shared_service):
    """With one corpus, `c`, as if it had just been started."""
    for corpus in shared_service.api.every("/corpora"):
        shared_service.api.call("DELETE", f"/corpora/{corpus['name']}")
    shared_service.api.register(ROWS, labelled=4)
    return shared_service


@pytest.fixture
def keyed(serve, tmp_path):
    """A service that has keys, and an annotator's key of it."""
    serving = serve(job_workers=0, admin_key="a-key-of-ours")
    serving.api.register(ROWS, labelled=4, classes=["sport", "food"])
    made = run("keys", "create", "bridge", "--role", "annotator", data_dir=tmp_path / "data")
    return serving, made.stdout


@pytest.fixture(scope="session", params=RELEASES)
def earlier_release(request, tmp_path_factory):
    """Runs one step of a release's bridge, from its source in git history."""
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.check_output(["git", "archive", request.param, "service"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)

    def step(*arguments):
        command = [*COMMAND, "connect", *map(str, arguments), "--once"]
        subprocess.run(command, env=environ() | {"PYTHONPATH": str(folder / "service")}, check=True)

    return step


def labels(service, name="c"):
    """Those that a bridge has brought, by document and annotator."""
    found = service.api.every(f"/corpora/{name}/labels")
    return {
        (v["id"], v["annotator"]): v.get("label", v.get("labels")) for v in found if v["source"]
    }


def sweep(bridge):
    """The step that a running bridge takes once a minute."""
    bridge._next_sweep = 0
    bridge.step()


@pytest.fixture
def connect(tmp_path):
    """Starts `nextlabel connect` processes. Each has its output in `log`."""
    started = []
    numbers = count()

    def start(*arguments):
        with (log := tmp_path / f"bridge{next(numbers)}.log").open("w") as output:
            command = [*COMMAND, "connect", *map(str, arguments), "--interval", "0.2"]
            started.append(subprocess.Popen(command, env=environ(), stdout=output, stderr=output))
        started[-1].log = log
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
