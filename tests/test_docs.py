"""The manual is complete, its links resolve, and its commands give the replies that it shows."""

import json
import re
import subprocess

import msgspec
import pytest

from nextlabel.learning import Recipe
from nextlabel.learning.selection.strategies import STRATEGIES
from nextlabel.settings import Settings
from nextlabel.store.records import Teamwork
from tests.support import ROOT

PAGES = ["README.md", *sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md"))]
LINK = re.compile(r"\]\((?!http)([^)#]*)#?([^)]*)\)")
# A block of commands and, if one follows directly, the block that shows its reply.
EXAMPLE = re.compile(r"```sh\n(.*?)```\n(?:\n```json\n(.*?)```)?", re.DOTALL)
TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)")
OMITTED = "…"  # ends a string, a list or an object that the manual has shortened
FLOAT_TOLERANCE = 0.05


def read(page):
    return (ROOT / page).read_text("utf-8")


def anchors(page):
    prose = re.sub(r"```.*?```", "", read(page), flags=re.DOTALL)
    titles = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def run(commands, url, folder):
    script = commands.replace("localhost:8000", url)
    script = script.replace("curl ", "curl --fail-with-body ")
    done = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, commands + done.stdout + done.stderr
    return done.stdout


def assert_agrees(shown, real, place):
    """Compare a JSON value in the manual with the real one. `place` names it in a failure."""
    if isinstance(shown, dict):
        assert_objects_agree(shown, real, place)
    elif isinstance(shown, list):
        assert_lists_agree(shown, real, place)
    elif isinstance(shown, float):
        assert real == pytest.approx(shown, abs=FLOAT_TOLERANCE), place
    elif isinstance(shown, str) and TIMESTAMP.fullmatch(shown):
        assert TIMESTAMP.fullmatch(real), place
    elif isinstance(shown, str) and shown.endswith(OMITTED):
        assert real.startswith(shown.removesuffix(OMITTED)), place
    else:
        assert real == shown, place


def assert_objects_agree(shown, real, place):
    fields = shown.keys() - {OMITTED}
    if OMITTED in shown:
        assert fields < real.keys(), place
    else:
        assert fields == real.keys(), place
    for field in fields:
        assert_agrees(shown[field], real[field], f"{place}.{field}")


def assert_lists_agree(shown, real, place):
    items = [item for item in shown if item != OMITTED]
    if OMITTED in shown:
        assert len(items) < len(real), place
    else:
        assert len(items) == len(real), place
    for position, item in enumerate(items):
        assert_agrees(item, real[position], f"{place}[{position}]")


def test_every_setting_is_listed_with_its_default():
    page = read("docs/reference/settings.md")
    fields = msgspec.structs.fields(Settings)
    assert set(re.findall(r"NEXTLABEL_\w+", page)) == {field.encode_name for field in fields}
    for field in fields:
        if field.default and field.name != "data_dir":
            assert f"| `{field.encode_name}` | `{field.default}` |" in page
    for name, default in Recipe.of("default").settings.items():
        paper = Recipe.of("paper").settings[name]
        assert f"| `{name}` | `{json.dumps(default)}` | `{json.dumps(paper)}` |" in page
    for name, default in msgspec.structs.asdict(Teamwork()).items():
        assert f"| `{name}` | `{default}` |" in page


def test_the_notebook_example_prints_what_is_shown(capsys):
    page = read("docs/reference/python.md")
    code, shown = re.findall(r"```(?:python|text)\n(.*?)```", page, re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out == shown


def test_every_strategy_is_listed():
    page = read("docs/reference/strategies.md")
    listed = re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)
    assert set(listed) == set(STRATEGIES)


def test_every_route_is_listed(api):
    page = read("docs/reference/api.md")
    listed = re.findall(r"^\| `([A-Z]+ /\S*)` \|", page, re.MULTILINE)
    routes = set()
    for path, operations in api.get("/openapi.json")["paths"].items():
        for verb in operations.keys() - {"parameters"}:
            routes.add(f"{verb.upper()} {path}")
    assert set(listed) == routes


def test_every_page_is_in_the_index():
    listed = {f"docs/{path}" for path, _ in LINK.findall(read("docs/README.md"))}
    assert set(PAGES) - listed == {"README.md", "docs/README.md"}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    source = ROOT / page
    broken = []
    for path, anchor in LINK.findall(read(page)):
        target = source.parent / path if path else source
        if not target.exists():
            broken.append(path)
        elif anchor and anchor not in anchors(target):
            broken.append(f"{path}#{anchor}")
    assert broken == []


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/getting-started/installation.md",
        "docs/getting-started/tutorial.md",
        "docs/how-to/edit.md",
        "docs/how-to/filters.md",
        "docs/how-to/predict.md",
        "docs/how-to/streams.md",
        "docs/how-to/teachers.md",
    ],
)
def test_the_curl_commands_give_the_replies_shown(serve, tmp_path, page):
    url = serve("--demo").url
    examples = [example for example in EXAMPLE.findall(read(page)) if "curl" in example[0]]
    assert any(re.search("/select|/predict", commands) for commands, _ in examples)
    for commands, shown in examples:
        output = run(commands, url, tmp_path)
        if shown:
            assert_agrees(json.loads(shown), json.loads(output), commands + "reply")
