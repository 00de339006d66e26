"""The solvers that nextlabel has of its own, against scikit-learn's on the same input."""

import statistics
import timeit
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from benchmarks import common
from nextlabel.learning import Index, Recipe, Task, arrays
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.principal_axes import principal_axes
from nextlabel.learning.index.views import topics, vectors
from nextlabel.learning.models.paper import maxent
from nextlabel.learning.models.preset import TrainingSet

RUNS = 3


def compare(work: str, ours: Callable[[], object], theirs: Callable[[], object]) -> list[str]:
    pairs = [[timeit.timeit(each, number=1) for each in (ours, theirs)] for _ in range(RUNS)]
    times = (f"{1000 * statistics.median(each):,.0f} ms" for each in zip(*pairs, strict=True))
    return [work, *times, f"{statistics.median(own / peer for own, peer in pairs):.2f}"]


def logistic_regression(features: Features, classes: np.ndarray) -> list[str]:
    n = len(classes)
    n_classes = classes.max() + 1
    c = Recipe.of("paper").c
    features = features.keep_columns(features.used_columns())
    targets = np.eye(n_classes, dtype=np.float32)[classes]
    examples = TrainingSet(features, None, targets, np.ones(n, bool), Task(n_classes), features[:0])
    design = sparse.hstack([features.terms * c**0.5, np.ones((n, 1))], "csr", np.float32)
    # The same objective. It stops when no part of the gradient is above 0.01, which is no later
    # than nextlabel's, whose whole gradient must be that short.
    peer = LogisticRegression(
        C=2 if n_classes == 2 else 1, fit_intercept=False, solver="newton-cg", tol=0.01 / n
    )
    return compare(
        f"Logistic regression: {n:,} labels, {n_classes} classes",
        lambda: maxent.fit(examples, c),
        lambda: peer.fit(design, classes),
    )


def spherical(points: np.ndarray) -> np.ndarray:
    """scikit-learn has no spherical k-means, but its centres can be normalised after each step."""
    centres = points[::8]
    for _ in range(2):
        step = KMeans(len(centres), init=centres, n_init=1, max_iter=1).fit(points)
        centres = arrays.unit_rows(step.cluster_centers_)
    return centres


def comparisons(tweets: list[dict], reviews: list[dict]) -> Iterator[list[str]]:
    index = Index.build([row["text"] for row in tweets], Recipe.of("paper"))
    _, emoji = np.unique([row["label"] for row in tweets], return_inverse=True)
    is_heart = np.array([row["label"] == "red_heart" for row in tweets], int)
    for n in 2000, 50_000:
        for classes in is_heart, emoji:
            yield logistic_regression(index.features(np.arange(n)), classes[:n])

    for name, rows in ("tweets", tweets[: topics.SAMPLE]), ("reviews", reviews):
        index = Index.build([row["text"] for row in rows], Recipe.of())
        (view,) = index.views.topics
        sample = index.features(np.arange(len(rows))).keep_columns(view.columns)
        sample = replace(sample, dense=sample.dense[:, :0])
        yield compare(
            f"Randomised SVD: {len(rows):,} {name}",
            lambda sample=sample: principal_axes(sample, topics.N_TOPICS, topics.ITERATIONS),
            lambda sample=sample: randomized_svd(
                sample.to_matrix(), topics.N_TOPICS, n_iter=topics.ITERATIONS
            ),
        )

    points = arrays.unit_rows(np.random.default_rng(0).standard_normal((16_000, 384), np.float32))
    work = "Spherical k-means: 16,000 random vectors, 2,000 centres"
    yield compare(work, lambda: vectors.cluster(points), lambda: spherical(points))
    euclidean = KMeans(2000, init="random", n_init=1, max_iter=2)
    yield compare(
        "The same, against Euclidean k-means",
        lambda: vectors.cluster(points),
        lambda: euclidean.fit(points),
    )


if __name__ == "__main__":
    folder = common.arguments(__doc__).parse_args().data
    with threadpool_limits(1):  # as in the service
        rows = list(comparisons(*(common.read(folder, n) for n in ("tweets_100k", "amazon_books"))))
    table = common.table(["Work", "nextlabel", "scikit-learn", "Ratio"], rows)
    common.publish("libraries", f"{table}\n\nMeasured on {common.machine()}.")
