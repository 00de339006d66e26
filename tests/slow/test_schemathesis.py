"""Generated requests, valid and not: no 5xx, and no reply that departs from openapi.yaml."""

import subprocess

from tests.support import ROOT, texts

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "ignored_auth",
]
# Most requests go to a corpus that has labels. The rest have names that schemathesis makes up.
CONFIG = """
[[operations]]
include-operation-id = ["select_documents", "lease_documents", "list_predictions", "predict"]
parameters = { corpus = "steady" }

[[operations]]
include-path-regex = "^/corpora/.*/"
parameters = { name = "busy" }
"""


def test_schemathesis_finds_nothing(serve, tmp_path):
    serving = serve(admin_key="key")
    for name in "steady", "busy":
        rows = [row | {"id": i} for i, row in enumerate(texts.documents(30))]
        serving.api.register(rows, labelled=8, name=name)
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    command = ["schemathesis", "run", ROOT / "openapi.yaml", "--url", serving.url, "--seed", "1"]
    command += ["--header", "Authorization: Bearer key", "--checks", ",".join(CHECKS)]
    command += ["--max-examples", "60", "--generation-database", "none"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
