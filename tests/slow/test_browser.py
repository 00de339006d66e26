import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import screening, texts


@pytest.fixture
def page():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "Put chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program).new_page()


def test_the_docs_page_works_with_no_other_host(serve, page):
    url = serve("--demo").url
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{url}/docs")
    page.get_by_text("Choose the documents to label next").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"corpus": "example"')
    assert all(each.startswith((url, "data:")) for each in asked)


MARKUP = "<img src=x onerror=alert(1)></td></style><b id=injected>{{7*7}}&amp;"


def test_the_status_page_shows_markup_as_text_and_fetches_nothing(serve, page):
    serving = serve(admin_key="secret")
    asked = []
    rows = [row | {"selectable": at >= 30} for at, row in enumerate(texts.documents(80))]
    serving.api.register([*rows, {"id": f"<i>{MARKUP}", "text": f"text {MARKUP}"}], labelled=80)
    serving.api.patch(rename={"food": f"class {MARKUP}"})
    for who, label in (f"annotator {MARKUP}", "food"), ("b", "sport"):
        serving.api.label(f"<i>{MARKUP}", label, annotator=who)

    assert page.request.get(serving.url).status == 401
    page.on("request", lambda request: asked.append(request.url))
    page.set_extra_http_headers({"Authorization": "Bearer secret"})
    page.goto(serving.url)

    for kind in "text", "class", "annotator":
        expect(page.get_by_text(f"{kind} {MARKUP}", exact=True).first).to_be_visible()
    expect(page.locator("img, #injected")).to_have_count(0)
    expect(page.locator("svg .dot")).to_have_count(8)
    assert asked == [f"{serving.url}/"]
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.suggested_filename == "c.csv"


def test_a_click_selects_the_methods_sentence_and_the_chart_fits_a_phone(serve, page):
    serving = serve()
    rows = [row for at, row in enumerate(texts.documents(400)) if at < 60 or at % 2]
    serving.api.register(rows, labelled=2, goal={"kind": "find", "class": "sport"})
    progress = screening.until_stop(serving.api, rows, 40)
    serving.api.patch(rename={"sport": MARKUP})
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(serving.url)

    expect(page.locator("header")).to_contain_text(f"Find 95% of '{MARKUP}'")
    page.locator("blockquote").click()
    assert page.evaluate("getSelection().toString()").strip() == progress["stopping"]["reason"]
    card = page.locator("section:has(.plot)").bounding_box()
    boxes = [each.bounding_box() for each in page.locator(".plot text, .plot .marker").all()]
    assert min(box["x"] for box in boxes) > card["x"]
    assert max(box["x"] + box["width"] for box in boxes) < card["x"] + card["width"] < 390
