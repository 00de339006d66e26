"""How well `/predict`'s confidence matches its accuracy, after labels that `/select` chose."""

import numpy as np

from tests.support import texts


def label_chosen(api, rows, batch, rounds):
    by_id = {str(row["id"]): row for row in rows}
    api.register(rows, classes=sorted({row["label"] for row in rows}))
    for _ in range(rounds):
        chosen = [by_id[id_] for id_ in api.selected(n=batch)]
        api.post("/corpora/c/labels", {"labels": texts.labels(chosen)})


def predicted(api, rows, **params):
    return api.post("/predict", {"texts": [row["text"] for row in rows]}, **params)["items"]


def error(items, rows):
    """The expected calibration error, over ten bins of equal width."""
    confidence = np.array([item["confidence"] for item in items])
    is_right = [item["label"] == row["label"] for item, row in zip(items, rows, strict=True)]
    gaps = np.bincount(np.minimum(9, 10 * confidence).astype(int), confidence - is_right)
    return abs(gaps).sum() / len(rows)
