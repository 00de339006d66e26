import shutil

import pytest
from playwright.sync_api import expect, sync_playwright


@pytest.fixture
def page():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "Put chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program).new_page()


def test_the_docs_page_works_with_no_other_host(serve, page):
    url, asked = serve("--demo").url, []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{url}/docs")
    page.get_by_text("Choose the documents to label next").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"corpus": "example"')
    assert all(each.startswith((url, "data:")) for each in asked)
