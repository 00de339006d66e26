"""The manual is complete, and its commands work."""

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


def read(page):
    return (ROOT / page).read_text("utf-8")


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


def test_every_strategy_and_route_is_listed(api):
    guide = read("docs/reference/strategies.md").partition("## How they compare")[0]
    assert set(re.findall(r"^\| `(\w+)` \|", guide, re.M)) == set(STRATEGIES)
    paths = api.get("/openapi.json")["paths"]
    routes = {
        f"{verb.upper()} {path}" for path in paths for verb in paths[path].keys() - {"parameters"}
    }
    page = read("docs/reference/api.md")
    assert set(re.findall(r"^\| `([A-Z]+ /\S*)` \|", page, re.M)) == routes


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/**/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.+)", read(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


@pytest.mark.parametrize("page", ["README.md", "docs/getting-started/tutorial.md"])
def test_the_curl_commands_work(serve, tmp_path, page):
    blocks = [
        block for block in re.findall(r"```sh\n(.*?)```", read(page), re.S) if "curl" in block
    ]
    script = "".join(blocks).replace("localhost:8000", serve("--demo").url)
    script = script.replace("curl ", "curl --fail-with-body ")
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert '"probabilities"' in done.stdout
