"""Model files of every kind, each with what the service predicts for the same texts."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.support import ROOT, texts

NEW = ["goal and soup", "not a rocket, 阴天!", ""]
FORMAT_1 = ROOT / "tests/offline/model-format-1.npz"

PROGRAM = """
import json, sys
from nextlabel import offline

for path, given in json.load(sys.stdin):
    classifier = offline.load(path)
    by_class = zip(classifier.classes_, classifier.predict_proba(**given).T.tolist())
    labels = classifier.predict(**given)
    assert classifier.score(y=labels, **given) == 1
    print(json.dumps([labels, dict(by_class)]))
"""


@dataclass
class ModelFile:
    path: Path
    given: dict  # the texts, and any vectors
    labels: list
    probabilities: dict  # for each class, those of the texts
    tolerance: float = 1e-6


def download(api, folder, name, *, propagate=False, **given):
    given = {"texts": NEW} | given
    path = folder / f"{name}-{propagate}.npz"
    path.write_bytes(api.download(f"/corpora/{name}/model", propagate=propagate))
    items = api.post("/predict", given, corpus=name, propagate=propagate)["items"]
    labels = [item.get("label", item.get("labels")) for item in items]
    classes = items[0]["probabilities"]
    probabilities = {c: [item["probabilities"][c] for item in items] for c in classes}
    return ModelFile(path, given, labels, probabilities)


def of_every_kind(api, folder):
    """All but those with encoders, with and without propagation."""
    rows = texts.documents(60)
    api.register(rows, 20, "default")
    api.register(rows, 20, "paper", preset="paper")
    api.register(rows, 5, "taught")
    api.answer(*texts.labels(rows[:40]), name="taught")
    rules = [{"if": "sport", "implies": "news"}]
    api.register(texts.tagged(60), 20, "tags", multi_label=True, rules=rules)
    api.register(texts.rare(200), 100, "detect", goal={"kind": "detect", "class": "rare"})
    documents = rows[:20] + texts.unlabelled(rows[20:])
    vectors = texts.pictures(60).tolist()
    with_vectors = [row | {"vector": v} for row, v in zip(documents, vectors, strict=True)]
    api.post("/corpora", {"name": "vectors", "documents": with_vectors})

    inputs = {name: {} for name in ("default", "paper", "taught", "tags")}
    inputs["detect"] = {"texts": [row["text"] for row in texts.rare(50, seed=1)]}
    inputs["vectors"] = {"vectors": np.eye(3, 6).tolist()}
    return [
        download(api, folder, name, propagate=propagate, **given)
        for name, given in inputs.items()
        for propagate in (False, True)
    ]


def run(python, files, prelude=""):
    """Predict with each file in a new process."""
    asked = json.dumps([(str(file.path), file.given) for file in files])
    command = [*python, "-c", prelude + PROGRAM]
    return subprocess.run(command, input=asked, capture_output=True, text=True)


def assert_same_predictions(done, files):
    assert done.returncode == 0, done.stderr
    for line, file in zip(done.stdout.splitlines(), files, strict=True):
        labels, probabilities = json.loads(line)
        assert labels == file.labels, file.path.name
        for name, expected in file.probabilities.items():
            np.testing.assert_allclose(probabilities[name], expected, atol=file.tolerance)


def of_format_1():
    first = np.array([0.5640, 0.2620, 0.4599])
    probabilities = {"sport": first, "food": 1 - first}
    return ModelFile(FORMAT_1, {"texts": NEW}, ["sport", "food", "food"], probabilities, 1e-4)
