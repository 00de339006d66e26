import os
from contextlib import suppress
from itertools import count

import hypothesis
import psutil
import pytest

from nextlabel.api import create_app
from nextlabel.loop.service import Service
from nextlabel.settings import Settings
from nextlabel.store.embedded import Server
from tests.support.client import Client
from tests.support.processes import COMMAND, Serving, environ

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that starts `serve` or a job worker belongs to `make test-processes`."""
    for item in items:
        starts_processes = {"serve", "worker"} & set(item.fixturenames)
        if starts_processes and not item.get_closest_marker("smoke"):
            item.add_marker("processes")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A private server, found as `nextlabel serve` finds its own."""
    private = Server(tmp_path_factory.mktemp("redis"), durable=False)
    private.start()
    yield private
    private.stop()


@pytest.fixture
def database(server):
    with server.client() as client:
        client.flushall()
        yield client


@pytest.fixture
def replica(server, database):
    """Makes clients of separate applications, which share nothing but Redis."""
    return lambda **more: Client.of_app(create_app(Settings(**{"redis_url": server.url} | more)))


@pytest.fixture
def service(server, database):
    return Service.connect(Settings(redis_url=server.url))


@pytest.fixture
def own_server(tmp_path):
    """A durable server that the test may break."""
    private = Server(tmp_path / "own", durable=True)
    private.start()
    yield private
    private.stop()


@pytest.fixture(scope="session")
def application(server):
    return create_app(Settings(redis_url=server.url))


@pytest.fixture
def api(application, database):
    """Routes are slow to set up, so tests share them. Each gets new connections and caches."""
    settings = application.extensions["nextlabel"].settings
    application.extensions["nextlabel"] = Service.connect(settings)
    return Client.of_app(application)


@pytest.fixture
def serve(tmp_path):
    """Starts `nextlabel serve` processes, with the test's own data folder by default."""
    started = []
    numbers = count()

    def start(*arguments, **settings):
        settings.setdefault("data_dir", tmp_path / "data")
        started.append(Serving(tmp_path / f"serve{next(numbers)}.log", *arguments, **settings))
        return started[-1]

    yield start
    for serving in started:
        serving.stop()


@pytest.fixture
def worker(tmp_path):
    """Starts `nextlabel worker` processes."""
    started = []

    def start(**settings):
        started.append(psutil.Popen([*COMMAND, "worker"], env=environ(**settings), cwd=tmp_path))
        return started[-1]

    yield start
    for process in started:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
        process.wait(60)


@pytest.fixture
def corpora_folder():
    """Public corpora, which are not part of the project: see docs/benchmarks/README.md."""
    if not (folder := os.environ.get("CORPORA")):
        pytest.skip("CORPORA names no folder of labelled corpora")
    return folder
