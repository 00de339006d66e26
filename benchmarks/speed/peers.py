"""What the peers take. Each function runs in the peers' process, and returns seconds."""

from collections.abc import Iterator
from functools import cache
from statistics import median

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import Badge
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from small_text import (
    BreakingTies,
    ConfidenceEnhancedLinearSVC,
    PoolBasedActiveLearner,
    SklearnClassifierFactory,
    SklearnDataset,
)

from benchmarks.speed.rig import BATCH, FIRST, timed
from benchmarks.speed.run import Tweets
from nextlabel.learning import Index, Recipe


@cache
def _corpus(data: Tweets, n_classes: int) -> tuple[list[str], np.ndarray]:
    rows = data.rows(n_classes)
    truth = np.unique([row["label"] for row in rows], return_inverse=True)[1]
    return [row["text"] for row in rows], truth


@cache
def _unigrams(data: Tweets):
    return TfidfVectorizer().fit_transform(_corpus(data, 2)[0])


@cache
def _small_text_rounds(data: Tweets, n_classes: int, batch_size: int, run: str) -> Iterator[None]:
    truth = _corpus(data, n_classes)[1]
    dataset = SklearnDataset(_unigrams(data), truth, target_labels=np.arange(n_classes))
    factory = SklearnClassifierFactory(ConfidenceEnhancedLinearSVC(), n_classes)
    learner = PoolBasedActiveLearner(factory, BreakingTies(), dataset)
    learner.initialize_data(np.arange(FIRST), truth[:FIRST])
    while True:
        batch = learner.query(batch_size)
        yield
        learner.update(truth[batch])


def small_text(data: Tweets, n_classes: int, batch_size: int, run: str) -> float:
    """The next update and query of this `run`. The first is its set-up."""
    return timed(_small_text_rounds(data, n_classes, batch_size, run).__next__)


def badge(data: Tweets, n_classes: int) -> float:
    """A round with 2,000 labels, on 100 dense dimensions."""
    vectors = TruncatedSVD(100, random_state=0).fit_transform(_unigrams(data))
    known = _corpus(data, n_classes)[1].astype(float)
    known[2000:] = np.nan
    classifier = SklearnClassifier(LogisticRegression(), classes=range(n_classes), random_state=0)
    return timed(lambda: Badge(random_state=0).query(vectors, known, classifier, batch_size=BATCH))


def tf_idf(data: Tweets) -> float:
    texts = _corpus(data, 2)[0]
    return timed(lambda: TfidfVectorizer(ngram_range=(1, 2)).fit_transform(texts))


def graph_pass(data: Tweets) -> float:
    """The floor of a round: the graph times one vector."""
    index = Index.build(_corpus(data, 2)[0], Recipe.of("paper"))
    edges = index.edges(np.arange(len(index)))
    vector = np.ones(edges.shape[1], np.float32)
    return median(timed(lambda: edges @ vector) for _ in range(50))
