"""Programs keep working: whatever a release offered, today's code offers too."""

import copy
import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from tests.releases import compatibility
from tests.support.openapi import operations


@cache
def output(python, script):
    return json.loads(subprocess.check_output([python, "-I", Path(__file__).with_name(script)]))


@pytest.fixture
def old(release_python):
    return output(release_python, "surface.py")


@pytest.fixture
def new():
    return output(sys.executable, "surface.py")


def test_routes_fields_and_operation_ids(old, new):
    assert set(old["routes"]) <= set(new["routes"])
    assert list(compatibility.breaks(old["openapi"], new["openapi"])) == []


def test_the_example_of_each_operation_still_succeeds(old, api):
    registration = old["openapi"]["paths"]["/corpora"]["post"]["requestBody"]
    for path, verb, operation in operations(old["openapi"]):
        api.post("/corpora", registration["content"]["application/json"]["example"])
        content = operation.get("requestBody", {}).get("content", {})
        example = content.get("application/json", {}).get("example")
        response = api.send(verb.upper(), path.format(name="reviews"), json=example)
        assert str(response.status_code) in operation["responses"]
        assert response.status_code < 300, (path, response.text)
        response.close()


def test_commands_and_flags(old, new):
    for command, parameters in old["commands"].items():
        todays = new["commands"][command]
        for name, before in parameters.items():
            now = todays[name]
            assert now["is_flag"] == before["is_flag"], (command, name)
            assert now["repeatable"] >= before["repeatable"], (command, name)
            assert set(now["variables"]) >= set(before["variables"]), (command, name)
            assert list(compatibility.narrowings(before["values"], now["values"], name)) == []
        required = {name for name, each in todays.items() if each["required"]}
        assert required <= {name for name, each in parameters.items() if each["required"]}


def test_settings(old, new):
    assert list(compatibility.schema_breaks(old["settings"], new["settings"], "settings")) == []


def test_python_names_and_their_parameters(old, new):
    for name, parameters in old["python"].items():
        todays = new["python"][name]
        by_name = {each["name"]: each for each in todays}
        for position, before in enumerate(parameters):
            now = by_name.pop(before["name"])
            assert now["required"] <= before["required"], name
            if before["kind"] == "POSITIONAL_OR_KEYWORD":
                assert (todays[position], now["kind"]) == (now, before["kind"]), name
        assert not any(added["required"] for added in by_name.values()), name


def test_a_python_program_gets_the_same_kinds_of_result(release_python):
    assert output(sys.executable, "notebook.py") == output(release_python, "notebook.py")


def schemas(spec):
    return spec["components"]["schemas"]


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda spec: spec["paths"].pop("/strategies"), "GET /strategies is gone"),
        (lambda spec: spec["paths"]["/select"]["get"].update(operationId="x"), "operationId"),
        (lambda spec: spec["paths"]["/select"]["get"]["parameters"].pop(), "is gone"),
        (lambda spec: spec["paths"]["/select"]["get"].update({"x-role": "admin"}), "role"),
        (lambda spec: schemas(spec)["Interval"]["properties"].pop("low"), "low is gone"),
        (lambda spec: schemas(spec)["Selected"]["required"].remove("id"), "required"),
        (lambda spec: schemas(spec)["NewLabel"]["required"].append("label"), "required"),
        (lambda spec: schemas(spec)["NewLabel"]["properties"]["id"].update(type="string"), "type"),
        (lambda spec: schemas(spec)["NewCorpus"]["properties"]["preset"]["enum"].pop(), "fewer"),
        (lambda spec: schemas(spec)["Settings"]["properties"]["c"].update(maximum=1), "tighter"),
        (lambda spec: schemas(spec)["Ids"]["properties"]["ids"].update(maxItems=9), "tighter"),
    ],
)
def test_the_comparison_notices_a_break(new, damage, complaint):
    damaged = copy.deepcopy(new["openapi"])
    damage(damaged)
    assert any(complaint in each for each in compatibility.breaks(new["openapi"], damaged))
