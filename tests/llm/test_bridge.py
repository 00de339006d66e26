"""The command, in this process, between a real service and a stand-in for the model."""

import json
import logging
import signal
import threading
from collections import Counter
from functools import partial

import pytest
from click.testing import CliRunner
from werkzeug.serving import make_server

from nextlabel.cli import main
from nextlabel.loop.teachers import matrices
from nextlabel.platforms.llm import pauses
from tests.support import texts
from tests.support.chat_server import HANG_UP, ChatServer, completion, error, text_of

ROWS = texts.documents(12)
SECRET = "sk-the-providers-key"


class Front:
    """The service on a port. It notes what it is sent, and can be made to fail."""

    def __init__(self, application):
        self.application = application
        self.fails = lambda environ: False
        self.headers = []

    def __call__(self, environ, start_response):
        self.headers.append(str(environ))
        if self.fails(environ):
            environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            start_response("503 Unavailable", [("Content-Length", "2")])
            return [b"{}"]
        return self.application(environ, start_response)


@pytest.fixture
def front(api, application):
    front = Front(application)
    server = make_server("127.0.0.1", 0, front)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    front.url = f"http://127.0.0.1:{server.server_port}"
    api.register(ROWS, classes=["sport", "food"])
    yield front
    server.shutdown()
    server.server_close()


@pytest.fixture
def chat():
    with ChatServer() as server:
        yield server


@pytest.fixture
def connect(front, chat, tmp_path, monkeypatch):
    """Runs the command with --once, and gives all that it printed."""
    monkeypatch.setattr(pauses, "_FIRST", 0.001)
    monkeypatch.setattr(logging.getLogger(), "handlers", [])  # the command replaces them
    monkeypatch.setattr(logging.getLogger("nextlabel"), "level", logging.NOTSET)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def run(*flags, code=0, folder=tmp_path):
        own = "--url", chat.url, "--model", "org/m:1b", "--corpus", "c", "--service", front.url
        env = {"NEXTLABEL_DATA_DIR": str(folder), "OPENAI_API_KEY": SECRET}
        line = ["connect", "llm", *own, "--once", *map(str, flags)]
        result = CliRunner().invoke(main, line, env=env, catch_exceptions=False)
        assert result.exit_code == code, result.output
        assert SECRET not in result.output
        return result.output

    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def stored(service):
    """The probabilities of each answer, by its document's place in the corpus."""

    def read():
        _, serials, rows = matrices.of_teacher(service, service.truth.corpus("c"), "org/m:1b")
        rows = rows.toarray().astype(float).round(3).tolist()
        return dict(zip(serials.tolist(), rows, strict=True))

    return read


def test_the_budget_holds_across_runs_and_the_key_goes_only_to_the_model(
    api, front, chat, connect, stored, tmp_path
):
    assert "Answers: 5. With probabilities: 5. Tokens: 500 in, 25 out." in connect("--budget", 5)
    connect("--budget", 5)
    connect("--budget", 7, folder=tmp_path / "another machine")
    connect("--budget", 8)
    assert len(chat.paid) == len(stored()) == 8
    connect()
    assert sorted(chat.paid) == sorted(row["text"] for row in ROWS)
    assert stored() == {n: [0.25, 0.75] if n % 2 else [0.75, 0.25] for n in range(12)}
    assert chat.authorizations == {f"Bearer {SECRET}"}
    assert SECRET not in str(front.headers)

    api.call("DELETE", "/corpora/c/teachers/org/m:1b")
    connect("--budget", 2)
    assert (len(chat.paid), len(stored())) == (14, 2)


def test_what_has_no_answer_is_counted_and_nothing_is_paid_for_twice(api, chat, connect, stored):
    odd = {
        "refuse": completion(None, refusal="No."),
        "ramble": completion("Who can say?"),
        "lengthy": error(400, "'max_tokens' is too large. The maximum context length is 8."),
        "filtered": error(400, "The response was filtered.", code="content_filter"),
        "strange": error(400, "Bad input."),
        "poison": error(500, "Cannot parse poison"),
    }
    chat.reply = lambda request: odd.get(text_of(request))
    more = [*odd, "refuse", ROWS[0]["text"], " ", "goal " * 50]
    documents = [{"id": f"x{n}", "text": text} for n, text in enumerate(more)]
    api.post("/corpora/c/documents", {"documents": documents})
    counts = "Refused: 3.", "Not a class: 1.", "Too long: 2.", "Blank: 1.", "repeatedly: 1."
    for _ in range(2):
        output = connect("--max-characters", 200)
        assert [count for count in counts if count not in output] == []
        assert "poison" not in output
    asked = Counter(map(text_of, chat.requests))
    assert asked == dict.fromkeys([*odd, *(row["text"] for row in ROWS)], 1) | {"poison": 12}
    assert len(stored()) == 13

    api.post("/corpora/c/documents", {"documents": [{"id": "late", "text": ROWS[1]["text"]}]})
    odd.clear()
    assert "Reused for copies: 2." in connect("--max-characters", 200, "--retry-unusable")
    assert (len(chat.paid), len(stored())) == (14 + 6, 21)


def test_failures_that_pass_are_outlasted(front, chat, connect, stored):
    limited = error(429, "Slow down.", {"Retry-After": "0.2"})
    chat.first(HANG_UP, limited, *[error(503, "Loading.")] * 5, None, error(500, "Oops."), HANG_UP)
    outage = iter(range(3))
    front.fails = lambda environ: "answers" in environ["PATH_INFO"] and next(outage, None)
    assert "'Slow down.'. Trying again in 0.2 seconds." in connect()
    assert len(chat.paid) == len(stored()) == 12


def test_answers_that_cannot_be_posted_are_kept_for_the_next_run(front, chat, connect, stored):
    def interrupt(request):
        if len(chat.requests) == 3:
            signal.raise_signal(signal.SIGINT)

    chat.reply = interrupt
    front.fails = lambda environ: bool(chat.requests)
    assert "The next run posts them" in connect("--concurrency", 1)
    front.fails = lambda environ: False
    connect("--budget", 3)
    assert len(chat.paid) == len(stored()) == 3


@pytest.mark.parametrize(
    ("reply", "said", "requests"),
    [
        (error(401, f"Incorrect API key: {SECRET[:12]}***"), "401. Check the key", 1),
        (error(404, f"The model `m` does not exist for {SECRET}."), "Check --model", 1),
        (error(429, "Pay up.", code="insufficient_quota"), "the quota is used up", 1),
        ((200, {"status": "ok"}, {}), "not a chat completion. Check --url", 4),
        (HANG_UP, "Is it running?", 4),
        (completion("Hello!"), "no usable answer: 6. Not a class: 6.", 6),
        (error(400, "Bad field."), "answered 400, 'Bad field.'", 6),
    ],
)
def test_what_will_never_work_stops_it_early(api, chat, connect, reply, said, requests):
    chat.reply = lambda request: reply
    output = connect("--budget", 12, code=1)
    assert said in output
    assert SECRET[:12] not in output
    assert len(chat.requests) == requests
    assert api.get("/corpora/c/teachers")["items"] == []


def test_it_does_without_what_the_server_refuses(chat, connect, stored):
    def fussy(request):
        for name in "max_tokens", "temperature", "response_format":
            if name in request:
                return error(400, f"Unsupported parameter: '{name}'.", input=request)
        if "logprobs" in request:
            return error(403, "You are not allowed to request logprobs from this model")
        if len(request["messages"]) > 1:
            return error(400, "System role not supported")
        if request["max_completion_tokens"] < 1000:
            return completion("", finish_reason="length")
        return None

    chat.reply = fussy
    connect("--parameter", "reasoning_effort=low", "--parameter", "seed=1")
    assert stored() == {n: [0, 1] if n % 2 else [1, 0] for n in range(12)}
    last = chat.requests[-1]
    assert last.keys() == {"model", "messages", "max_completion_tokens", "reasoning_effort", "seed"}
    assert (last["reasoning_effort"], last["seed"], len(chat.requests)) == ("low", 1, 12 + 8)


def test_an_error_that_quotes_one_text_changes_nothing_for_the_rest(chat, connect):
    chat.first(None, error(400, "Cannot read: logprobs of the model were not found."))
    assert "Answers: 11. With probabilities: 11. Rejected by the server: 1." in connect()


def test_a_small_budget_takes_the_best_documents_and_its_share_of_the_audit(api, chat, connect):
    api.post("/corpora/c/documents", {"documents": texts.unlabelled(texts.documents(100)[12:])})
    offered = api.get("/select", teacher="org/m:1b", n=50)["items"]
    audit = [each["text"] for each in offered if each["purpose"] == "audit"]
    connect("--budget", 20)
    assert len(audit) == 5
    assert set(chat.paid) == {*(each["text"] for each in offered[:18]), *audit[:2]}


def test_requests_run_side_by_side(chat, connect):
    together = threading.Barrier(4)

    def wait(request):
        if 1 < len(chat.requests) <= 5:
            together.wait(30)

    chat.reply = wait
    connect("--budget", 5)
    assert not together.broken
    assert len(chat.requests) == 5


def test_classes_may_change_while_it_runs(api, chat, connect, stored):
    change = partial(api.patch, rename={"sport": "games"}, classes=["games", "food", "other"])

    def reply(request):
        if len(chat.requests) > 1:
            return completion('{"label": "other"}' if "other" in json.dumps(request) else "")
        change()
        return completion('{"label": "sport"}')

    chat.reply = reply
    connect()
    assert sorted(stored().values()) == [[0, 0, 1]] * 11 + [[1, 0, 0]]


def test_a_dry_run_shows_the_prompt_and_mistakes_cost_nothing(api, chat, connect, tmp_path):
    api.patch(descriptions={"food": "Cooking and eating."})
    output = connect("--dry-run", "--instructions", "These are headlines.")
    assert '- "food": Cooking and eating.' in output
    assert "These are headlines." in output
    assert any(f"<text>\n{row['text']}\n</text>" in output for row in ROWS)
    assert list(tmp_path.iterdir()) == []

    api.register(ROWS, name="bare")
    assert "too few classes" in connect("--corpus", "bare", code=1)
    assert "The corpora are: 'bare', 'c'." in connect("--corpus", "d", code=1)
    assert "nextlabel's own key" in connect("--key", SECRET, code=1)
    assert "is not set" in connect("--key-variable", SECRET, code=1)
    assert "cannot be a teacher's name" in connect("--teacher", "../x", code=1)
    assert chat.requests == []


def test_only_the_documents_that_pass_a_filter_are_sent(api, chat, connect, stored):
    changes = [{"id": row["id"], "meta": {"public": at < 4}} for at, row in enumerate(ROWS)]
    api.call("PATCH", "/corpora/c/documents", {"documents": changes})
    assert "The fields are: 'public'" in connect("--where", "pubilc=true", code=1)
    assert "as in channel=chat" in connect("--where", "public", code=1)
    assert not chat.paid
    assert "Those that pass the filter: 4." in connect("--where", "public=true")
    assert (sorted(stored()), len(chat.paid)) == ([0, 1, 2, 3], 4)
