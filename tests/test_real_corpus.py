"""The loop on 10,662 sentences of film reviews (Pang and Lee 2005), over HTTP."""

import gzip
import json
from pathlib import Path

from tests.support import texts


def test_mr(serve, corpora_folder):
    with gzip.open(Path(corpora_folder) / "mr.jsonl.gz") as lines:
        rows = [json.loads(line) for line in lines]
    api = serve().api
    api.register(rows, preset="paper", classes=["positive", "negative"], lexicon="vader")
    api.post("/corpora/c/labels", {"labels": texts.labels(rows[:1000])})

    batch = api.get("/select", strategy="bng", n=250)
    assert batch["strategy"] == "bng"
    assert len({item["id"] for item in batch["items"]} - {row["id"] for row in rows[:1000]}) == 250

    def accuracy(propagate):
        pairs = zip(api.every("/predict", 10_000, propagate=propagate), rows, strict=True)
        return sum(item["label"] == row["label"] for item, row in list(pairs)[1000:]) / 9662

    assert accuracy(True) > accuracy(False) > 0.65
