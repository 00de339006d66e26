"""The work that a simulated teacher and three simulated annotators have done on the demo's reviews.

Only their answers are made up. The service works out every figure from those, as for any corpus.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from random import Random

import numpy as np

from nextlabel.learning.arrays import Floats
from nextlabel.learning.quality.audit import sampling_plan
from nextlabel.learning.text.words import text_digest
from nextlabel.loop.corpus.example.reviews import Review, opposite
from nextlabel.loop.corpus.votes import NewVote
from nextlabel.loop.teachers.answers import NewAnswer
from nextlabel.store.records import Corpus

TEACHER = "simulated-llm"
_ANSWERED = 440
# It is too kind: it takes sarcasm at its word, and a little praise for a happy buyer.
_TEACHER_ERROR_RATES = {
    "positive": {"plain": 0.03, "mixed": 0.1, "gushing": 0.0},
    "negative": {"plain": 0.1, "mixed": 0.55, "gushing": 0.9},
}

_BATCHES, _BATCH_SIZE = 20, 25
_BETWEEN_BATCHES = timedelta(hours=3)
_FIRST_ROWS = range(12)  # r1 to r12 have a label in every release
_KEPT_OPEN = 89  # the README labels r90


@dataclass(frozen=True)
class _Annotator:
    name: str
    error_rate: float
    seconds_a_word: float


_FIRST = _Annotator("simulated-1", 0.01, 0.45)
_SECOND = _Annotator("simulated-2", 0.02, 0.55)
_CARELESS = _Annotator("simulated-careless", 0.2, 0.15)
_TURNS = [_FIRST, _SECOND, _FIRST, _SECOND, _CARELESS]


@dataclass(frozen=True)
class Labelling:
    votes: dict[int, list[NewVote]]  # by row
    audit: set[int]


def answers(reviews: Sequence[Review]) -> dict[int, NewAnswer]:
    """The teacher's, by row."""
    random = Random(1)
    given = {}
    for row in random.sample(range(len(reviews)), _ANSWERED):
        review = reviews[row]
        is_wrong = random.random() < _TEACHER_ERROR_RATES[review.label][review.style]
        label = opposite(review.label) if is_wrong else review.label
        least, most = (0.55, 0.85) if review.style == "mixed" else (0.8, 1)
        confidence = random.uniform(least, most)
        given[row] = NewAnswer(label, round(confidence, 2))
    return given


def labelling(corpus: Corpus, reviews: Sequence[Review]) -> Labelling:
    """Batches that end before the corpus was made, with the audit and overlap of real leases.

    The audit and the overlap follow the corpus's own keys, so later leases carry on from them. The
    rest is chosen at random, since a strategy would need a fit for each batch.
    """
    random = Random(2)
    digests = np.array([text_digest(review.text) for review in reviews], np.int64)

    def keys(draw: str) -> Floats:
        return sampling_plan.random_keys(digests, f"{draw} {corpus.origin}")

    share = corpus.teamwork.audit_share
    rows = np.delete(np.arange(len(reviews)), _KEPT_OPEN)
    n_audited = sampling_plan.audits_due(share, 0, 0, _BATCHES * _BATCH_SIZE)
    audit = sampling_plan.first_drawn(rows, digests, keys("audit"), n_audited).tolist()
    outside_pool = rows[keys("audit")[rows] >= share].tolist()
    random.shuffle(outside_pool)
    others = [row for row in dict.fromkeys([*_FIRST_ROWS, *outside_pool]) if row not in audit]
    is_shared = keys("overlap") < corpus.teamwork.overlap_share

    votes = defaultdict(list)
    time = datetime.fromtimestamp(corpus.created, UTC) - _BATCHES * _BETWEEN_BATCHES
    for batch, annotator in zip(_batches(audit, others, share), cycle(_TURNS)):
        colleagues = [each for each in (_FIRST, _SECOND, _CARELESS) if each != annotator]
        for row in batch:
            votes[row].append(_vote(annotator, reviews[row], time, random))
            if is_shared[row]:
                later = time + _BETWEEN_BATCHES / 2
                votes[row].append(_vote(random.choice(colleagues), reviews[row], later, random))
        time += _BETWEEN_BATCHES
    return Labelling(dict(votes), set(audit))


def _batches(audit: list[int], others: list[int], share: float) -> Iterator[list[int]]:
    audit_left, others_left = iter(audit), iter(others)
    for issued in range(0, _BATCHES * _BATCH_SIZE, _BATCH_SIZE):
        due = sampling_plan.audits_due(share, issued, 0, _BATCH_SIZE)
        yield [*islice(others_left, _BATCH_SIZE - due), *islice(audit_left, due)]


def _vote(annotator: _Annotator, review: Review, time: datetime, random: Random) -> NewVote:
    label = opposite(review.label) if random.random() < annotator.error_rate else review.label
    seconds = 1 + annotator.seconds_a_word * len(review.text.split()) * random.uniform(0.6, 1.4)
    return NewVote(label, annotator.name, round(seconds, 1), time=time)
