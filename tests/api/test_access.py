import base64

import pytest

from nextlabel.api import create_app
from nextlabel.errors import Conflict
from nextlabel.loop import access
from nextlabel.settings import Settings
from tests.support import texts
from tests.support.openapi import operations

ROWS = texts.documents(10)

# Who may do what, written out so that a new route fails here until someone has decided.
PUBLIC = {"check_health", "check_readiness", "check_backend", "acknowledge_webhook"}
READ = PUBLIC | {
    *("list_corpora", "get_corpus", "list_documents", "list_labels", "list_words"),
    *("select_documents", "select_words", "list_strategies"),
    *("list_predictions", "predict", "get_metrics"),
    *("list_leases", "list_annotators", "review_labels"),
    *("set_up_backend", "list_backend_versions", "prefill_tasks"),
    *("get_progress", "export_documents", "export_model", "list_teachers", "list_answers"),
}
ANNOTATE = READ | {
    *("add_labels", "delete_labels", "add_words", "delete_words", "select_from_stream"),
    *("lease_documents", "lease_reviews", "delete_leases", "add_answers"),
}
ADMINISTER = ANNOTATE | {
    *("create_corpus", "update_corpus", "delete_corpus", "build_corpus", "end_round"),
    *("add_documents", "update_documents", "delete_documents"),
    *("delete_teacher", "convert_annotator"),
}
CALLERS = {
    "no key": (None, PUBLIC, 401),
    "a wrong key": (None, PUBLIC, 401),
    "read-only": (("read-only", []), READ, 403),
    "annotator": (("annotator", []), ANNOTATE, 403),
    "admin": (("admin", []), ADMINISTER, None),
    "this corpus's admin": (("admin", ["kettles"]), ADMINISTER - {"get_metrics"}, 403),
    "another corpus's admin": (
        ("admin", ["other"]),
        PUBLIC | {"list_corpora", "list_strategies"},
        403,
    ),
}


@pytest.mark.parametrize("who", CALLERS)
def test_every_route_with_every_kind_of_key(replica, service, who):
    grant, allowed, refusal = CALLERS[who]
    anyone = replica(admin_key="first")
    admin, spec = anyone.using("first"), anyone.get("/openapi.json")
    key = access.create_key(service, "key", *grant) if grant else {"a wrong key": "wrong"}.get(who)
    registration = spec["paths"]["/corpora"]["post"]["requestBody"]["content"]["application/json"]
    succeeded = set()
    for path, verb, operation in operations(spec):
        admin.post("/corpora", registration["example"])
        admin.answer(name="kettles")
        before = admin.everything("kettles")
        content = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
        names_corpus = any(each["name"] == "corpus" for each in operation.get("parameters", []))
        response = anyone.using(key).send(
            verb.upper(),
            path.format(name="kettles", teacher="m"),
            json=content.get("example"),
            params={"corpus": "kettles"} if names_corpus else None,
        )
        if response.status_code < 300:
            succeeded.add(operation["operationId"])
        else:
            assert response.status_code == refusal, (path, response.text)
            assert admin.everything("kettles") == before
    assert succeeded == allowed


def test_nothing_else_is_open_but_the_docs(server, database):
    app = create_app(Settings(redis_url=server.url, admin_key="first"))
    paths = {rule.rule.replace("<path:path>", "index.css") for rule in app.url_map.iter_rules()}
    opened = {path for path in paths if app.test_client().get(path).status_code != 401}
    health = {"/healthz", "/readyz", "/corpora/<name>/label-studio/health"}
    assert opened == health | {"/openapi.json", "/docs/", "/docs/index.css"}


def test_a_key_counts_at_once_is_stored_hashed_and_ends_when_revoked(api, service, database):
    api.get("/corpora")
    secret, other = (access.create_key(service, name, "admin", []) for name in ("one", "two"))
    response = api.send("GET", "/corpora")
    assert response.status_code == 401
    assert "Basic" in response.headers["WWW-Authenticate"]
    api.using(secret).get("/corpora")
    assert secret[3:] not in str(database.hgetall("nextlabel:keys"))
    access.revoke_key(service, "one")
    assert "revoked" in api.using(secret).refusal(401, "GET", "/corpora")
    api.using(other).get("/corpora")

    with pytest.raises(Conflict, match="last key"):
        access.revoke_key(service, "two")
    database.flushall()
    api.refusal(401, "GET", "/corpora")


@pytest.mark.parametrize(
    ("pair", "status"), [("anyone:first", 200), ("first:", 200), ("first:wrong", 401), ("é:é", 401)]
)
def test_basic(replica, pair, status):
    header = f"Basic {base64.b64encode(pair.encode()).decode()}"
    replica(admin_key="first").using(Authorization=header).call("GET", "/corpora", status=[status])


@pytest.mark.parametrize("header", ["", "Bearer", "Basic !!", "Bearer é", "Digest a=b", "first"])
def test_a_malformed_header_is_no_key(replica, header):
    replica(admin_key="first").using(Authorization=header).refusal(401, "GET", "/corpora")


def test_a_key_with_an_equals_sign_works(replica):
    replica(admin_key="a=b+c/d==").using("a=b+c/d==").get("/corpora")


def test_a_limited_key_learns_nothing_of_other_corpora(api, replica, service):
    for name in "mine", "secret":
        api.register(ROWS, name=name)
    key = access.create_key(service, "key", "admin", ["mine"])
    limited = replica(default_corpus="secret").using(key)
    assert [corpus["name"] for corpus in limited.every("/corpora")] == ["mine"]
    assert limited.get("/select")["corpus"] == "mine"
    existing, missing = (limited.refusal(403, "GET", f"/corpora/{n}") for n in ("secret", "none"))
    assert existing == missing


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:8000"}, 200),
        ({"Host": "site.example"}, 403),
        ({"Host": "localhost.site.example"}, 403),
        ({"Host": "[::1"}, 403),
        ({"Host": "site.example", "Origin": "http://site.example"}, 403),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Via": "1.1 proxy"}, 403),
        ({"X-Forwarded-For": "192.0.2.1"}, 403),
    ],
    ids=str,
)
def test_with_no_key_only_direct_local_requests_are_served(api, headers, status):
    api.using(**headers).call("GET", "/corpora", status=[status])
    api.using(**headers).get("/healthz")


def test_with_no_key_another_machine_is_refused_whatever_it_claims(api):
    response = api.send("GET", "/corpora", environ_overrides={"REMOTE_ADDR": "192.0.2.1"})
    assert response.status_code == 403


def test_with_a_key_any_host_is_served_but_not_any_page(replica):
    api = replica(admin_key="first")
    api.using("first", Host="labels.example").get("/corpora")
    api.using("first", Origin="https://site.example").refusal(
        403, "POST", "/corpora", {"name": "c"}
    )


def test_cors_is_for_the_origins_listed(replica):
    api = replica(admin_key="first", cors_origins="https://tool.example/, http://localhost:3000")
    preflight = api.using(Origin="https://tool.example").send("OPTIONS", "/corpora/c/labels")
    assert preflight.status_code == 200
    assert "Authorization, Content-Encoding" in preflight.headers["Access-Control-Allow-Headers"]
    assert "Content-Disposition" in preflight.headers["Access-Control-Expose-Headers"]
    refused = api.using(Origin="http://localhost:3000").send("GET", "/corpora")
    assert (refused.status_code, refused.access_control_allow_origin) == (
        401,
        "http://localhost:3000",
    )
    foreign = api.using(Origin="https://site.example").send("OPTIONS", "/corpora")
    assert (foreign.status_code, foreign.access_control_allow_origin) == (403, None)


def test_the_rate_limit_is_per_key_and_shared_by_replicas(replica, service, monkeypatch):
    monkeypatch.setattr("nextlabel.store.keyring.time.time", lambda: 6045.0)
    busy, quiet = (access.create_key(service, name, "read-only", []) for name in ("busy", "quiet"))
    one, two = (replica(rate_limit=3).using(busy) for _ in range(2))
    responses = [api.send("GET", "/corpora") for api in (one, two, one, two)]
    assert [response.status_code for response in responses] == [200, 200, 200, 429]
    assert responses[-1].headers["Retry-After"] == "15"
    assert "NEXTLABEL_RATE_LIMIT" in responses[-1].json["detail"]
    one.get("/healthz")
    replica(rate_limit=3).using(quiet).get("/corpora")
    monkeypatch.setattr("nextlabel.store.keyring.time.time", lambda: 6060.0)
    one.get("/corpora")


@pytest.mark.parametrize("header", ["Basic \xff\xfe", "Basic //4=", "Bearer \xff", "Digest a=\xff"])
def test_an_unreadable_key_is_refused(replica, header):
    assert replica(admin_key="secret").using(Authorization=header).refusal(401, "GET", "/corpora")
