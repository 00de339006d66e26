"""The pages in Chromium."""

import itertools
import random
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import screening, texts
from tests.support.processes import Serving

WIDTHS = 390, 900, 1280
LAYOUT_FAULTS = (Path(__file__).parent / "layout_faults.js").read_text()
MARKUP = "<img src=x onerror=alert(1)></td></style><b id=injected>{{7*7}}&amp;\"'"
KEY = "secret"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "Put chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture(scope="module")
def shared_service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    serving = Serving(folder / "serve.log", data_dir=folder / "data", admin_key=KEY)
    yield serving
    serving.stop()


@pytest.fixture
def serving(shared_service):
    """With a key, and no corpus."""
    for each in shared_service.api.every("/corpora"):
        shared_service.api.call("DELETE", f"/corpora/{each['name']}")
    return shared_service


@pytest.fixture
def signed_in(page):
    page.set_extra_http_headers({"Authorization": f"Bearer {KEY}"})
    return page


def test_signing_in_after_cancelling_and_after_a_wrong_key(serving, page):
    serving.api.register(texts.documents(9))
    typed = [None, "wrong", None, KEY]  # into each dialogue in turn. None cancels it
    devtools = page.context.new_cdp_session(page)

    def answer(dialogue):
        reply = {"response": "CancelAuth"}
        if password := typed.pop(0):
            reply = {"response": "ProvideCredentials", "username": "me", "password": password}
        sent = {"requestId": dialogue["requestId"], "authChallengeResponse": reply}
        devtools.send("Fetch.continueWithAuth", sent)

    def go_on(paused):
        devtools.send("Fetch.continueRequest", {"requestId": paused["requestId"]})

    devtools.on("Fetch.authRequired", answer)
    devtools.on("Fetch.requestPaused", go_on)
    devtools.send("Fetch.enable", {"handleAuthRequests": True})

    page.goto(f"{serving.url}/status/review")
    expect(page.locator("main")).to_contain_text("paste the key into the password box")
    assert layout_faults(page) == []
    page.get_by_role("link", name="Sign in").click()
    expect(page.locator("h1")).to_have_text("That key was not accepted")
    page.get_by_role("link", name="Sign in").click()
    expect(page.locator("[aria-current=page]")).to_have_text("Review")
    assert typed == []


def layout_faults(page):
    faults = []
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        faults += [f"{width} px, {fault}" for fault in page.evaluate(LAYOUT_FAULTS)]
    return faults


def run_project(api, rows, annotators=("amira", "benedict", "christabel"), teacher="small-llm"):
    """With an audit, second opinions, a teacher, and a last annotator who is careless."""
    rng = random.Random(0)
    classes = sorted({row["label"] for row in rows})
    api.register(rows, labelled=len(rows) // 4, settings={"audit_share": 0.4, "overlap_share": 0.4})
    truth = {row["id"]: row["label"] for row in rows}

    def answers(ids, accuracy):
        for id_ in ids:
            label = truth[id_] if rng.random() < accuracy else rng.choice(classes)
            yield {"id": id_, "label": label}

    api.answer(*answers(truth, 0.7), teacher=teacher)
    for annotator, accuracy in 2 * list(zip(annotators, (1, 1, 0.3), strict=True)):
        given = list(answers(api.leased(annotator, n=len(rows) // 10), accuracy))
        screening.post(api, given, annotator=annotator, seconds=4)


def many_long_names():
    verbs = "unrecognised declined reverted pending duplicated cancelled misdirected".split()
    things = "card_payment cash_withdrawal bank_transfer direct_debit beneficiary top_up".split()
    ends = "after_identity_verification", "in_foreign_currency"
    names = ["_".join(parts) for parts in itertools.product(verbs, things, ends)][:77]
    rows = texts.many_classes(1000, 77)
    return [row | {"label": names[int(row["label"][1:])]} for row in rows]


def written_with(phrases, separator):
    """For each class, its phrases."""
    rng = random.Random(0)
    rows = []
    for number, label in zip(range(400), itertools.cycle(phrases)):
        text = separator.join(rng.choices(phrases[label], k=rng.randint(3, 30)))
        rows.append({"id": f"d{number}", "text": f"{text}{separator}{number}", "label": label})
    return rows


CHINESE = {
    "非常满意": ["味道很好", "送餐很快", "分量很足", "下次还会再点"],
    "配送太慢": ["等了两个小时", "饭都凉了", "骑手找不到地方"],
    "口味不好": ["太咸了", "一点都不新鲜", "和图片完全不一样"],
}
ARABIC = {
    "إيجابي": ["الطعام لذيذ", "خدمة ممتازة", "أنصح به"],
    "سلبي": ["تأخر الطلب", "الطعام بارد", "لن أعود"],
}


def every_page(serving, field):
    paths = ["/", "/status/review", "/status/classes", f"/status/fields?by={field}", "/nowhere"]
    return [serving.url + path for path in paths]


@pytest.mark.parametrize(
    "rows",
    [many_long_names(), written_with(CHINESE, "，"), written_with(ARABIC, " ")],
    ids=["77 classes", "Chinese", "Arabic"],
)
def test_nothing_overflows_and_no_word_is_broken(serving, signed_in, rows):
    page = signed_in
    page.goto(serving.url)
    assert layout_faults(page) == []
    run_project(serving.api, [row | {"meta": {"queue": row["label"]}} for row in rows])

    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(serving.url)
    for title in "Accuracy as labels came in", "What the model mixes up", "Likeliest wrong labels":
        expect(page.get_by_role("heading", name=title)).to_be_visible()
    assert page.locator("section:has(h2:text-is('Classes'))").bounding_box()["height"] < 800
    for url in every_page(serving, "queue"):
        page.goto(url)
        assert layout_faults(page) == [], url


def test_a_multi_label_corpus_fits_too(serving, signed_in):
    rows = [row | {"selectable": at < 30} for at, row in enumerate(texts.tagged(90))]
    for row in rows[30:60]:
        row["labels"] = ["internationalisation"]
    serving.api.register(rows, labelled=90, multi_label=True)
    signed_in.goto(serving.url)
    expect(signed_in.get_by_text("internationalisation missed")).to_be_visible()
    assert layout_faults(signed_in) == []


def test_the_layout_check_finds_both_kinds_of_fault(serving, signed_in):
    serving.api.register(texts.documents(9), labelled=9, classes=["sport", "food", "uncategorised"])
    signed_in.goto(serving.url)
    assert layout_faults(signed_in) == []
    signed_in.add_style_tag(
        content="table { min-width: 1000px } th bdi { display: block; width: 3em }"
    )
    faults = layout_faults(signed_in)
    assert {"900 px, overflow: TABLE", "1280 px, broken: uncategorised"} <= set(faults)


def test_names_with_nowhere_to_break_still_fit(serving, signed_in):
    long = {"sport": "s" * 500, "food": "f" * 500}
    rows = [row | {"meta": {"m" * 99: "v" * 300}} for row in texts.documents(300)]
    rows = [row | {"id": "i" * 200 + row["id"], "label": long[row["label"]]} for row in rows]
    run_project(serving.api, rows, annotators=[letter * 500 for letter in "abc"], teacher="t" * 60)
    for url in every_page(serving, "m" * 99):
        signed_in.goto(url)
        assert [fault for fault in layout_faults(signed_in) if "overflow" in fault] == [], url


def test_every_explanation_opens_from_the_keyboard(serving, signed_in):
    page = signed_in
    run_project(serving.api, texts.blurred(400))
    page.goto(serving.url)
    expect(page.locator(".explain dd:visible")).to_have_count(0)
    for _ in range(100):
        page.keyboard.press("Tab")
        if page.locator("details:not([open]) > summary:focus").count():
            page.keyboard.press("Enter")
    expect(page.locator(".explain dd:not(:visible)")).to_have_count(0)
    for term in "Holding", "Shared", "Agreement", "Reliability", "Alpha", "Precision", "Baseline":
        expect(page.locator(f".explain dt:text-is('{term}') + dd").first).to_be_visible()


def test_markup_stays_text_on_every_page_and_nothing_else_is_fetched(serving, signed_in):
    page, api = signed_in, serving.api
    meta = {f"field {MARKUP}": f"value {MARKUP}"}
    rows = [row | {"id": f"{row['id']} {MARKUP}", "meta": meta} for row in texts.documents(300)]
    rows = [row | {"text": f"{row['text']} text {MARKUP}"} for row in rows]
    run_project(api, rows, annotators=[f"{letter} annotator {MARKUP}" for letter in "abc"])
    api.patch(rename={"food": f"class {MARKUP}"})
    api.label(rows[1]["id"], "sport", annotator="z", comment=f"comment {MARKUP}")
    assert "teacher" in api.refusal(422, "POST", "/corpora/c/teachers/<b>/answers", {"answers": []})
    asked = []
    page.on("request", lambda request: asked.append(request))

    def expect_as_text(*kinds):
        for kind in kinds:
            expect(page.locator("main")).to_contain_text(f"{kind} {MARKUP}")
        expect(page.locator("img, script, #injected")).to_have_count(0)

    page.goto(serving.url)
    expect_as_text("text", "class", "annotator")
    page.get_by_role("link", name="Classes").click()
    expect_as_text("class")
    page.get_by_role("link", name="Fields").click()
    page.get_by_role("link", name="field <img").click()
    expect_as_text("field", "value")
    page.get_by_role("link", name="Open the list").click()
    page.get_by_role("button", name="Filter").click()  # sends the condition back as it was shown
    expect_as_text("text", "class", "annotator")
    while not page.locator(".comment").count():
        page.get_by_role("link", name="Next").click()
    expect_as_text("comment")
    expect(page.locator("summary", has_text="document d1 <img src=x")).to_be_visible()
    page.get_by_label("A condition").last.fill("<b id=injected>=1")
    page.keyboard.press("Enter")
    expect(page.locator(".bad")).to_contain_text("<b id=injected>")
    page.goto(f"{serving.url}/?corpus=<b id=injected>")
    expect(page.locator("main")).to_contain_text("<b id=injected>")
    assert all(each.is_navigation_request() for each in asked)

    page.get_by_role("link", name="Go to the front page").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.suggested_filename == "c.csv"


def test_a_click_selects_the_methods_sentence_or_a_whole_command(serving, signed_in):
    page = signed_in
    rows = [row for at, row in enumerate(texts.documents(400)) if at < 60 or at % 2]
    serving.api.register(rows, labelled=2, goal={"kind": "find", "class": "sport"})
    progress = screening.until_stop(serving.api, rows, 40)
    page.goto(serving.url)
    assert layout_faults(page) == []

    page.locator("blockquote").click()
    assert page.evaluate("getSelection().toString()").strip() == progress["stopping"]["reason"]
    page.locator("pre").last.click()
    assert page.evaluate("getSelection().toString()").strip() == (
        f"curl -o c.csv {serving.url}/corpora/c/export \\\n"
        '  -H "Authorization: Bearer $NEXTLABEL_KEY"'
    )
