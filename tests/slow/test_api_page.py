"""/docs, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.openapi import operations

PATIENCE = 60_000  # in milliseconds. It only stops a test from hanging


@pytest.fixture
def page():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "Put chromium on PATH."
    with sync_playwright() as playwright:
        opened = playwright.chromium.launch(executable_path=program).new_page()
        opened.set_default_timeout(PATIENCE)
        yield opened


def execute(page, block):
    with page.expect_response(lambda response: "/docs/" not in response.url) as sent:
        block.locator("button.execute").click()
    return sent.value


def test_each_operation_shows_its_role_and_the_examples_run(serve, page):
    serving = serve()
    serving.api.register([{"id": "r1", "text": "Another text."}], name="reviews")
    spec = serving.api.get("/openapi.json")
    roles = {each["operationId"]: each.get("x-role", "no key") for _, _, each in operations(spec)}
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{serving.url}/docs")
    page.locator(".opblock").first.wait_for()

    ids = page.locator(".opblock").evaluate_all("blocks => blocks.map((block) => block.id)")
    names = [each.split("-")[-1] for each in ids]
    assert dict(zip(names, page.locator(".role").all_inner_texts(), strict=True)) == roles
    assert names[-1] == "delete_corpus"

    # Swagger UI is slow to open one, so tests/api/test_openapi.py sends the rest.
    for name in "create_corpus", "add_labels", "select_documents":
        block = page.locator(f".opblock[id$='-{name}']")
        block.locator(".opblock-summary-method").click()
        block.locator(".try-out__btn").click()
        if name == "add_labels":
            block.locator(".bodies").get_by_text("JSON", exact=True).click()
        response = execute(page, block)
        assert response.ok, response.text()
    assert response.json()["corpus"] == "kettles"
    assert serving.api.get("/corpora/kettles")["counts"]["labelled"] == 2
    assert all(each.startswith((serving.url, "data:", "blob:")) for each in asked)


def test_a_phone_uploads_a_file_without_its_labels_and_goes_home(serve, page, tmp_path):
    serving = serve()
    serving.api.register([], name="kettles")
    (tmp_path / "texts.csv").write_text("text,label\nLovely kettle.,positive\n")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{serving.url}/docs")
    assert "width=device-width" in page.locator("[name=viewport]").get_attribute("content")

    page.get_by_role("link", name="Upload a file").click()
    block = page.locator(".opblock.is-open")
    picker = block.locator("input[type=file]")
    expect(picker).to_be_in_viewport(timeout=PATIENCE)
    for body in "JSON", "A file":
        block.locator(".bodies").get_by_text(body, exact=True).click()
    picker.set_input_files(tmp_path / "texts.csv")
    assert (
        picker.bounding_box()["y"]
        < block.get_by_placeholder("name", exact=True).bounding_box()["y"]
    )
    block.locator("[data-param-name=label_column]").get_by_text("Send empty value").click()
    reply = execute(page, block).json()

    assert (reply["added"], reply["labelled"]) == (1, 0)
    expect(block.locator(".live-responses-table")).to_be_in_viewport(timeout=PATIENCE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("link", name="Status page").click()
    page.wait_for_url(f"{serving.url}/")
