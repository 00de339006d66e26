"""Every state has a next step, and its commands work in a shell exactly as they are shown."""

import os
import re
import subprocess
import threading

import pytest
from werkzeug.middleware.http_proxy import ProxyMiddleware
from werkzeug.serving import make_server

from nextlabel.loop import access
from tests.support import pages, processes, screening, texts
from tests.support.client import Client
from tests.support.pages import AWKWARD, plain

STRICT_CURL = 'curl() { command curl --silent --fail-with-body "$@"; }\n'
ODD_ID = "-d @'\u202e\n\t$HOME"


class Reader:
    """Follows the page's advice, with a key of the role that it asks for."""

    def __init__(self, url, service, folder):
        self.keys = {role: access.create_key(service, role, role, []) for role in access.ROLES}
        self.api = Client.of_url(url).using(self.keys["admin"])
        self.folder = folder

    def steps(self):
        return pages.steps(pages.get(self.api))

    def run(self, markup, which=slice(None)):
        role = re.search(
            r"NEXTLABEL_KEY in your shell to a key with the role (\S+?)\.? ", plain(markup)
        )
        script = STRICT_CURL + "\n".join(pages.commands(markup)[which])
        environment = os.environ | {"NEXTLABEL_KEY": self.keys[role[1]]}
        done = subprocess.run(
            ["sh", "-ec", script], cwd=self.folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, script + done.stdout + done.stderr
        return done.stdout

    def do(self, title):
        return self.run(self.steps()[title])

    def start_over(self, rows, **options):
        for each in self.api.every("/corpora"):
            self.api.call("DELETE", f"/corpora/{each['name']}")
        self.api.register(rows, **options)


@pytest.fixture
def reader(serve, server, service, tmp_path):
    (tmp_path / "texts.csv").write_text("text\nIt works well.\nIt broke at once.\n")
    return Reader(serve(redis_url=server.url).url, service, tmp_path)


def test_from_no_corpus_to_the_results(reader, tmp_path):
    api = reader.api
    assert "picks the texts that people should label next" in plain(pages.get(api))
    reader.do("Start a corpus of your own")
    reader.do("Label the first batch")
    reader.do("Label the next batch")
    assert api.get("/corpora/my-corpus")["counts"]["labelled"] == 2
    reader.do("Take the results")
    assert "It broke at once." in (tmp_path / "my-corpus.csv").read_text()
    assert (tmp_path / "my-corpus.npz").read_bytes().startswith(b"PK")

    reader.start_over(texts.documents(9))
    screening.post(api, texts.documents(9), annotator=AWKWARD)
    reader.do("If a model made these labels, make it a teacher")
    assert api.get("/corpora/c/teachers")["items"][0]["answers"] == 9

    reader.start_over([])
    reader.do("Add the texts to label")
    reader.do("Label the first batch")  # with no class yet

    goals = [{"kind": "classify"}, {"kind": "complete"}]
    goals += [{"kind": kind, "class": AWKWARD} for kind in ("detect", "find")]
    for options in [{"goal": goal} for goal in goals] + [{"multi_label": True}]:
        rows = [{"id": ODD_ID, "text": AWKWARD}, *texts.documents(9)]
        reader.start_over(rows, classes=[AWKWARD, "food"], **options)
        reader.do("Label the first batch")
        (vote,) = api.every("/corpora/c/labels")
        assert (vote["id"], vote.get("label") or vote["labels"][0]) == (ODD_ID, AWKWARD)


def test_the_steps_for_a_project_under_way(reader):
    api = reader.api
    rows = texts.documents(60)
    reader.start_over(rows, labelled=4)
    reader.do("Enlarge the audit")
    screening.screen(api, rows, 50)
    assert api.get("/corpora/c/progress")["accuracy"]

    reader.start_over([*rows, {"id": ODD_ID, "text": "soup"}], labelled=40)
    api.patch(rename={"food": AWKWARD})
    for annotator, label in ("a", AWKWARD), ("b", "sport"):
        api.label(ODD_ID, label, annotator=annotator)
    reader.do("Get second opinions")
    assert api.get("/corpora/c")["settings"]["overlap_share"] == 0.1
    (case,) = pages.cases(pages.get(api, "/status/review"))
    for which, label in enumerate(["sport", AWKWARD]):  # keep it, and change it
        reader.run(case, slice(which, which + 1))
        assert api.get("/corpora/c/documents", id=ODD_ID)["items"][0]["label"] == label
    assert not pages.cases(pages.get(api, "/status/review"))

    rows = texts.documents(600)
    reader.start_over([rows[0] | {"label": "stray & odd"}, *rows[1:]], labelled=240)
    assert '"target":"stray & odd"' in reader.do("Find more examples of ‘stray & odd’")

    reader.start_over(rows, labelled=20)
    for _ in range(2):
        chosen = api.selected(n=100, strategy="relevant", target="food")
        screening.post(api, [row for row in rows if row["id"] in chosen])
    api.patch(rename={"food": AWKWARD})
    assert f"a search for ‘{AWKWARD}’" in pages.tiles(pages.get(api))["Can we stop?"]
    reader.do("Consider another goal")
    assert api.get("/corpora/c")["goal"] == {"kind": "find", "class": AWKWARD, "recall": 0.95}
    assert "Consider another goal" not in reader.steps()


def test_a_failed_build_is_retried_through_a_proxy(serve, server, service, own_server, tmp_path):
    serving = serve(redis_url=server.url, cache_url=own_server.url, background_size=0, build_wait=0)
    proxy = make_server("127.0.0.1", 0, None)
    forwarded = {"X-Forwarded-Host": f"127.0.0.1:{proxy.port}", "X-Forwarded-Prefix": "/tools"}
    target = {"target": serving.url, "remove_prefix": True, "headers": forwarded}
    proxy.app = ProxyMiddleware(None, {"/tools/": target})
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    reader = Reader(f"http://127.0.0.1:{proxy.port}/tools", service, tmp_path)
    api = reader.api

    with own_server.client() as cache:
        cache.config_set("maxmemory", cache.info()["used_memory"] + 1_500_000)
        api.register(texts.noise(20_000))
        assert '"name":"c"' in reader.do("Wait for the build")
        processes.eventually(lambda: api.get("/corpora/c")["status"] == "failed")
        cache.config_set("maxmemory", 0)
    (step,) = reader.steps().values()
    assert f"127.0.0.1:{proxy.port}/tools/corpora/c/build" in pages.commands(step)[0]
    reader.run(step)
    processes.eventually(lambda: api.get("/corpora/c")["status"] == "ready")
    proxy.shutdown()


def test_the_demo_says_what_it_is_and_its_commands_need_no_key(serve, tmp_path):
    api = serve("--demo").api
    markup = pages.get(api)
    assert "picks the texts that people should label next" in plain(markup)
    for path in "/", "/status/review":
        assert re.search("are made up, and .* model-labelled", plain(pages.get(api, path)))
    assert "NEXTLABEL_KEY" not in markup
    (tmp_path / "texts.csv").write_text("text\nIt works well.\n")
    script = STRICT_CURL + "\n".join(pages.commands(markup))
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True, capture_output=True)
    assert "made up" not in plain(pages.get(api))  # the newest corpus is now the reader's own


@pytest.mark.parametrize(
    ("headers", "address"),
    [
        ({"Host": "labels.test:8080"}, "http://labels.test:8080/corpora"),
        ({"Host": "labels.test", "X-Forwarded-Proto": "https"}, "https://labels.test/corpora"),
        ({"Forwarded": 'for=a;proto=https;host="b.test:1", host=c'}, "https://b.test:1/corpora"),
        ({"X-Forwarded-Host": "$(x), inner"}, "'http://$(x)/corpora'"),
    ],
)
def test_commands_have_the_address_that_the_browser_used(api, service, headers, address):
    api = api.using(access.create_key(service, "k", "admin", []), **headers)
    assert pages.commands(pages.get(api))[0].startswith(f"curl {address} ")
