from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.processes import run


def test_keys_are_managed_whether_or_not_the_service_is_running(serve, tmp_path):
    def keys(*arguments):
        return run("keys", *arguments, data_dir=tmp_path / "data")

    lead = keys("create", "lead", "--role", "admin").stdout.strip()
    api = serve().api
    api.refusal(401, "GET", "/corpora")
    api.using(lead).post("/corpora", {"name": "c"})

    tool = keys("create", "tool", "--role", "annotator", "--corpus", "c").stdout.strip()
    api.using(tool).get("/corpora/c")
    listing = keys("list").stdout
    assert [line.split()[:2] for line in listing.splitlines()] == [
        ["lead", "admin"],
        ["tool", "annotator"],
    ]
    assert tool not in listing
    assert "There is a key named 'tool'" in keys("create", "tool", "--role", "admin").stderr

    assert keys("revoke", "tool").returncode == 0
    api.using(tool).refusal(401, "GET", "/corpora/c")
    assert "The keys are: 'lead'" in keys("revoke", "tool").stderr


@pytest.mark.processes
def test_a_worker_with_nothing_to_join_says_so(tmp_path):
    assert "Start `nextlabel serve` first" in run("worker", data_dir=tmp_path).stderr


def test_commands_at_once_do_not_stop_each_others_server(tmp_path):
    def create(name):
        return run("keys", "create", name, "--role", "admin", data_dir=tmp_path).returncode

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(create, "abc")) == [0, 0, 0]
