"""Samples of a corpus, and slips in their labels."""

from pathlib import Path

import numpy as np

from benchmarks import common


def sample(data: Path, name: str, n: int, rng: np.random.Generator) -> tuple[list[str], np.ndarray]:
    rows = common.read(data, name)
    rows = [rows[at] for at in rng.choice(len(rows), min(n, len(rows)), replace=False)]
    return [r["text"] for r in rows], np.unique([r["label"] for r in rows], return_inverse=True)[1]


def wrong(classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    n = classes.max() + 1
    return (classes + rng.integers(1, n, len(classes))) % n


def with_slips(truth: np.ndarray, skill: float, rng: np.random.Generator) -> np.ndarray:
    return np.where(rng.random(len(truth)) < skill, truth, wrong(truth, rng))
