"""Finding wrong labels: among random labels beside cleanlab, and among those that `auto` chose."""

from itertools import pairwise, product
from pathlib import Path

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks import common
from benchmarks.accuracy.protocol import NINE
from benchmarks.label_quality.noise import sample, with_slips, wrong
from benchmarks.projects import service
from benchmarks.teachers.data import SIX, Answered
from nextlabel.loop.reports.reviewing.review import MIN_CHANCE
from tests.support.client import Client

LABELS, FLIPPED, TOPS, SEEDS = 2000, 200, (50, 200), range(3)
POOL, CHOSEN, CHOSEN_WITH_TEACHER, BATCH = 4000, 600, 300, 50
CLEAN_SEEDS = range(1, 9)
PENALTIES, SCORES = (1, 10), ("self_confidence", "normalized_margin")
BANDS = 0, MIN_CHANCE, 0.3, 0.5, 0.7, 0.9, 1.01

# For each label that the model disagrees with, in the order of `/review`.
Doubts = np.dtype([("is_wrong", bool), ("chance", float), ("score", float)])


def doubts(api: Client, is_wrong: np.ndarray) -> np.ndarray:
    items = api.every("/corpora/c/review", min_chance=0)
    return np.array(
        [(is_wrong[int(i["id"])], i["chance_wrong"], i["score"]) for i in items], Doubts
    )


def listed(found: np.ndarray) -> np.ndarray:
    return found[found["chance"] >= MIN_CHANCE]


def precision(is_wrong: np.ndarray, top: int) -> float:
    """A short list counts as misses."""
    return 100 * is_wrong[:top].sum() / top


def by_cleanlab(name: str, texts: list[str], given: np.ndarray) -> list[np.ndarray]:
    """Rankings from a few settings of the peer, which is then credited with its best."""
    analyzer = "char" if name.startswith("zh") else "word"
    features = TfidfVectorizer(analyzer=analyzer, ngram_range=(1, 2), sublinear_tf=True)
    matrix = features.fit_transform(texts)
    folds = KFold(5)
    rankings = []
    for c in PENALTIES:
        model = LogisticRegression(C=c, max_iter=300)
        probabilities = cross_val_predict(model, matrix, given, cv=folds, method="predict_proba")
        for method in SCORES:
            rankings.append(get_label_quality_scores(given, probabilities, method=method).argsort())
    return rankings


def among_random(data: Path, name: str, seed: int) -> tuple[np.ndarray, list[list[float]]]:
    """Our doubts, and the precision at each of the `TOPS` for each setting of the peer."""
    rng = np.random.default_rng(seed)
    texts, truth = sample(data, name, LABELS, rng)
    given = np.where(rng.permutation(LABELS) < FLIPPED, wrong(truth, rng), truth)
    rows = [{"id": at, "text": texts[at], "label": int(given[at])} for at in range(LABELS)]
    with service() as api:
        api.register(rows, LABELS)
        ours = doubts(api, given != truth)
    rankings = by_cleanlab(name, texts, given)
    return ours, [[precision((given != truth)[each], top) for top in TOPS] for each in rankings]


def among_chosen(data: Path, name: str, skill: float, seed: int, *, taught: bool) -> np.ndarray:
    rng = np.random.default_rng(seed)
    if taught:
        answered = Answered.read(data, name)
        texts, truth = answered.texts, answered.truth.targets.argmax(axis=1)
    else:
        texts, truth = sample(data, name, POOL, rng)
    given = with_slips(truth, skill, rng)
    classes = list(map(str, range(truth.max() + 1)))
    with service() as api:
        api.register([{"id": at, "text": text} for at, text in enumerate(texts)], classes=classes)
        if taught:
            rows = (dict(zip(classes, row, strict=True)) for row in answered.probabilities.tolist())
            api.answer(*({"id": at, "probabilities": row} for at, row in enumerate(rows)))
        for _ in range((CHOSEN_WITH_TEACHER if taught else CHOSEN) // BATCH):
            ids = api.leased("a", n=BATCH, seed=seed)
            labels = [{"id": id_, "label": int(given[int(id_)]), "annotator": "a"} for id_ in ids]
            api.post("/corpora/c/labels", {"labels": labels})
        return doubts(api, given != truth)


def tops(found: np.ndarray) -> list[float]:
    """At each of the `TOPS`: of the list as it is cut, with no cut, and in order of `score`."""
    orders = listed(found), found, found[np.argsort(-found["score"], kind="stable")]
    return [precision(each["is_wrong"], top) for top in TOPS for each in orders]


def lists_table(runs: dict[str, list[np.ndarray]]) -> str:
    def row(title: str, found: list[np.ndarray]) -> list[object]:
        every = np.concatenate(found)
        whole = [
            f"{len(each) / len(found):.0f}, {each['is_wrong'].mean():.0%}"
            for each in (listed(every), every)
        ]
        at = np.mean([tops(each) for each in found], axis=0).reshape(len(TOPS), -1)
        return [title, *whole, *(" / ".join(f"{each:.1f}" for each in top) for top in at)]

    header = ["Labels", "Default list", "No cut", *(f"Top {n}" for n in TOPS)]
    return common.table(header, [row(*each) for each in runs.items()])


def calibration_table(runs: dict[str, list[np.ndarray]]) -> str:
    def band(found: np.ndarray, low: float, high: float) -> str:
        inside = found[(low <= found["chance"]) & (found["chance"] < high)]
        if not len(inside):
            return "none"
        return f"{inside['chance'].mean():.0%}, {inside['is_wrong'].mean():.0%} of {len(inside):,}"

    every = [np.concatenate(found) for found in runs.values()]
    rows = [
        [f"{low:.0%} to {min(1, high):.0%}", *(band(found, low, high) for found in every)]
        for low, high in pairwise(BANDS)
    ]
    return common.table(["`chance_wrong`", *runs], rows)


def peer_tables(ours: list[np.ndarray], peer: list[list[list[float]]]) -> str:
    shape = len(NINE), len(SEEDS), -1, len(TOPS)
    own = np.reshape([[precision(f["is_wrong"], top) for top in TOPS] for f in ours], shape)
    means = np.reshape(peer, shape).mean(axis=1)
    figures = np.stack([own.mean(axis=1)[:, 0], means.max(axis=1)], axis=-1).reshape(len(NINE), -1)
    named = zip([*NINE, "**Mean**"], [*figures, figures.mean(axis=0)], strict=True)
    header = ["Corpus", *(f"{who}, top {n}" for n in TOPS for who in ("nextlabel", "cleanlab"))]
    rows = [[name, *(f"{each:.1f}" for each in row)] for name, row in named]
    alone = [
        [f"C = {c}, `{score}`", *(f"{each:.1f}" for each in row)]
        for (c, score), row in zip(product(PENALTIES, SCORES), means.mean(axis=0), strict=True)
    ]
    fixed = common.table(["cleanlab with one setting", *(f"Mean, top {n}" for n in TOPS)], alone)
    return f"{common.table(header, rows)}\n\n{fixed}"


def review(data: Path) -> None:
    ours, peer = zip(*(among_random(data, *job) for job in product(NINE, SEEDS)), strict=True)
    common.publish("review", peer_tables(ours, peer))
    runs = {
        "Random": list(ours),
        "Chosen": [among_chosen(data, n, 0.9, s, taught=False) for n, s in product(NINE, (1, 2))],
        "Chosen, with a teacher": [among_chosen(data, n, 0.9, 1, taught=True) for n in SIX],
    }
    common.publish("lists", lists_table(runs))
    common.publish("chances", calibration_table(runs))


def clean(data: Path) -> None:
    def spread(lengths: list[int]) -> str:
        return f"{np.mean(lengths):.0f} ({min(lengths)} to {max(lengths)})"

    def lengths(name: str, *, taught: bool) -> list[str]:
        projects = [among_chosen(data, name, 1, seed, taught=taught) for seed in CLEAN_SEEDS]
        cut = [len(listed(found)) for found in projects]
        return [spread(cut), spread([len(found) for found in projects])]

    rows = [
        [name, *lengths(name, taught=False), *(lengths(name, taught=True) if name in SIX else "––")]
        for name in [*NINE, "offensive"]
    ]
    header = [
        "Corpus",
        f"Of {CHOSEN}",
        "No cut",
        f"Of {CHOSEN_WITH_TEACHER}, with a teacher",
        "No cut",
    ]
    common.publish("clean", common.table(header, rows))
