"""Would active learning help on this file? Its own labels stand in for people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from nextlabel.errors import Invalid
from nextlabel.formats import json_files, uploads
from nextlabel.learning import text
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.simulation import labels_to_reach
from nextlabel.settings import MB, Settings

FEWEST = 50


@dataclass(frozen=True)
class Sample:
    texts: list[str]
    truth: Ints
    unlabelled: int  # rows, which were left out


@dataclass(frozen=True)
class Estimate:
    """A mean over runs, and half the width of its 95% Student's t interval."""

    mean: float
    margin: float

    @staticmethod
    def of(runs: Sequence[float] | Floats) -> "Estimate":
        margin = stats.t.ppf(0.975, len(runs) - 1) * np.std(runs, ddof=1) / np.sqrt(len(runs))
        return Estimate(float(np.mean(runs)), float(margin))


def read(data: bytes, asked: Mapping[str, str], encoding: str | None) -> Sample:
    limits = Settings.read()
    plain = json_files.unzip(data, limits.max_body_mb * MB)
    upload = uploads.read(plain, {"label": "label", **asked}, encoding, limits.max_documents)
    texts, names = [], []
    for position, row in enumerate(upload.documents):
        label = row.get("label")
        if not isinstance(row.get("text"), str) or isinstance(label, list | dict):
            raise Invalid(f"{upload.place(position)}: Expected a text, and one label or none.")
        name = int(label) if isinstance(label, float) and label.is_integer() else label
        if name is not None and text.plain(str(name)):
            texts.append(row["text"])
            names.append(text.plain(str(name)))
    if len(texts) < FEWEST or not 2 <= len(set(names)) <= limits.max_classes:
        raise Invalid(
            f"It takes {FEWEST} or more labelled texts, of 2 to {limits.max_classes:,} classes. "
            f"The file has {len(texts):,}, of {len(set(names)):,}."
        )
    truth = np.unique(names, return_inverse=True)[1]
    return Sample(texts, truth, len(upload.documents) - len(texts))


def labels_saved(labels: Ints, curves: Floats, random_curves: Floats) -> tuple[Estimate, int]:
    """How much sooner than `random` a strategy reaches the accuracy at which `random` ends.

    Curves are runs × steps. Also gives the runs that never got there: each counts as having
    needed all its labels.
    """
    needed = np.array(
        [
            [labels_to_reach(baseline[-1], labels, curve) for curve in (baseline, own)]
            for own, baseline in zip(curves, random_curves, strict=True)
        ]
    )
    capped = np.minimum(needed, labels[-1])
    return Estimate.of(capped[:, 0] - capped[:, 1]), int(np.isinf(needed).sum())
