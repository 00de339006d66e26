"""Clients generated from openapi.yaml, each running the loop against a live server."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support import EXAMPLE, ROOT

SPEC = ROOT / "openapi.yaml"
CLIENTS = {
    "python": [
        f"openapi-python-client generate --path {SPEC.name} --meta none --fail-on-warning",
        f"{sys.executable} loop.py",
    ],
    "typescript": [
        "npm install --no-audit --no-fund",
        f"npx openapi-typescript {SPEC.name} -o schema.ts",
        "npx tsc --strict --module nodenext --target es2022 loop.ts",
        "node loop.js",
    ],
}


@pytest.mark.parametrize("language", CLIENTS)
def test_a_generated_client_runs_the_loop(serve, tmp_path, language):
    folder = shutil.copytree(ROOT / "tests/slow/clients", tmp_path / "client")
    shutil.copy(SPEC, folder)
    *steps, loop = CLIENTS[language]
    for step in steps:
        subprocess.run(step.split(), cwd=folder, check=True)
    arguments = [serve(admin_key="key").url, "key", EXAMPLE]
    assert json.loads(subprocess.check_output([*loop.split(), *arguments], cwd=folder)) == {
        "added": 100,
        "labelled": 59,
        "listed": 7,
        "predicted": ["positive", "negative"],
        "refused": 404,
        "deleted": 204,
    }
