import json
import re

import pytest
import yaml
from openapi_spec_validator import validate

from nextlabel.loop.corpus import example
from tests.support import ROOT
from tests.support.openapi import operations


@pytest.fixture
def spec(api):
    return api.get("/openapi.json")


def test_the_committed_file_is_current(spec):
    assert yaml.safe_load((ROOT / "openapi.yaml").read_text("utf-8")) == spec, "Run `make openapi`."


def test_it_is_valid_and_each_operation_has_an_id_and_a_summary(spec):
    validate(spec)
    assert all(each["operationId"] and each["summary"] for _, _, each in operations(spec))


def test_no_go_type_has_the_name_of_a_constructor(spec):
    """openapi-generator gives a type `X` the functions `NewX` and `NewXWithDefaults`, and more."""
    renamed = yaml.safe_load((ROOT / "clients/go.yaml").read_text("utf-8"))["modelNameMappings"]
    schemas = spec["components"]["schemas"]
    types = [renamed.get(name, name) for name in schemas]
    taken = {"APIClient", "APIResponse", "Configuration", "ServerConfiguration"}
    for name in types:
        taken |= {f"New{name}", f"New{name}WithDefaults", f"Nullable{name}", f"NewNullable{name}"}
    assert taken.intersection(types) == set(), "Give it another name in clients/go.yaml."
    assert len(set(types)) == len(types)
    assert renamed.keys() <= schemas.keys()


def test_a_reply_may_gain_fields_and_a_request_may_not(spec):
    schemas = spec["components"]["schemas"]
    for name in "Selection", "Selected", "Interval", "Problem":
        assert "additionalProperties" not in schemas[name]
    assert schemas["NewLabel"]["additionalProperties"] is False


def shown(api):
    """The operations, as /docs has them and in its order."""
    page = api.download("/docs").decode()
    spec = json.loads(re.search(r'<script id="spec"[^>]*>(.*?)</script>', page)[1])
    sections = [tag["name"] for tag in spec["tags"]]
    return sorted(operations(spec), key=lambda each: sections.index(each[2]["tags"][0]))


def prefilled(operation, place):
    """What Swagger UI puts in the boxes."""
    values = {}
    for parameter in operation["parameters"]:
        schema = parameter["schema"]
        value = parameter.get("example", schema.get("example", schema.get("default")))
        if parameter["in"] == place and value is not None:
            values[parameter["name"]] = value
    return values


def test_the_examples_work_from_the_top_down_and_leave_other_corpora_alone(api):
    tutorial = (ROOT / "docs/getting-started/tutorial.md").read_text("utf-8")
    names = [re.search(r'"name": "(\w+)"', tutorial)[1], example.NAME, "tickets"]
    for name in names:
        api.register([{"id": "r1", "text": "Another text."}], name=name)
    before = api.get("/corpora")

    for path, verb, operation in shown(api):
        content = operation.get("requestBody", {}).get("content")
        body = content and content["application/json"]["example"]
        url = path.format(**prefilled(operation, "path"))
        query = prefilled(operation, "query")
        with api.send(verb.upper(), url, params=query, json=body) as response:
            assert response.status_code < 300, (verb, url, response.text)

    assert api.get("/corpora") == before


def test_the_docs_page_and_its_assets_are_served_from_here(api):
    page = api.download("/docs").decode()
    assets = re.findall(r'<(?:script|link)[^>]* (?:src|href)="(?!data:)([^"]+)"', page)
    assert assets
    for asset in assets:
        with api.send("GET", asset) as response:
            assert asset.startswith("/docs/")
            assert response.status_code == 200
