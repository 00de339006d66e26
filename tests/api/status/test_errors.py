"""Errors and signing in, which are pages for people and problem details for programs."""

from urllib.parse import urljoin

import pytest

from nextlabel.loop import access
from tests.support import pages, texts
from tests.support.pages import plain

BROWSER = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
HTML, PROBLEM = "text/html", "application/problem+json"


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/?corpus=<i>x", 404, "no corpus ‘<i>x’"),
        ("/status/review?kind=odd", 422, "‘conflict’, ‘suspect’"),
        ("/status/classes?page=0", 422, "from 1 up"),
        ("/status/fields?by=odd", 422, "the field ‘odd’"),
        ("/no/such/page/", 404, "no route"),
    ],
)
def test_an_error_is_a_page_with_a_way_back(api, path, status, cause):
    api.register(texts.documents(4))
    response = api.send("GET", path, headers=BROWSER)
    assert (response.status_code, response.mimetype) == (status, HTML)
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert cause in plain(response.text)
    assert response.headers["X-Request-ID"] in response.text
    assert urljoin(f"/prefix{path}", pages.address(response.text, "Go to the front")) == "/prefix/"


@pytest.mark.parametrize(
    ("path", "accept", "media_type"),
    [
        ("/?corpus=x", "*/*", HTML),
        ("/?corpus=x", "application/json", PROBLEM),
        ("/nowhere", "*/*", PROBLEM),
        ("/corpora/x", BROWSER["Accept"], PROBLEM),
        ("/corpora/x/build", BROWSER["Accept"], PROBLEM),  # which takes only POST
    ],
)
def test_programs_and_the_apis_routes_keep_problem_details(api, path, accept, media_type):
    assert api.send("GET", path, headers={"Accept": accept}).mimetype == media_type


def test_there_is_a_page_even_when_redis_is_down(replica, own_server):
    api = replica(redis_url=own_server.url)
    own_server.stop()
    response = api.send("GET", "/")
    assert (response.status_code, "Retry-After" in response.headers) == (503, True)
    assert "Try again" in response.text


def test_signing_in_is_explained_and_a_key_sees_only_its_own_corpora(api, service):
    for name in "mine", "theirs":
        api.register([], name=name)
    reader = api.using(access.create_key(service, "reader", "read-only", ["mine"]))
    for client, heading in (api, "Sign in with an API key"), (api.using("x"), "was not accepted"):
        response = client.send("GET", "/")
        assert response.status_code == 401
        assert response.headers["WWW-Authenticate"].startswith("Basic")
        assert heading in response.text
        assert "into the password box" in plain(response.text)

    for path in "/", "/status/review", "/status/classes", "/status/fields":
        assert reader.send("GET", path, params={"corpus": "theirs"}).status_code == 403
    assert ("mine" in pages.get(reader), "theirs" in pages.get(reader)) == (True, False)


def test_a_key_for_a_mistyped_corpus_is_told_so(api, service):
    api.register([], name="tickets")
    mistyped = api.using(access.create_key(service, "k", "read-only", ["tikets"]))
    for path in "/", "/status/review":
        response = mistyped.send("GET", path)
        assert response.status_code == 404
        assert "limited to ‘tikets’, and no corpus has such a name" in plain(response.text)
