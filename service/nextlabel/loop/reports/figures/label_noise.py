"""How far wrong labels in the audit and the test set hold down the measured accuracy."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

import numpy as np
from scipy import special

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Mask
from nextlabel.learning.goals import Project
from nextlabel.learning.quality.evaluation import Interval
from nextlabel.learning.quality.labels import agreement, reliability
from nextlabel.loop.corpus import consensus
from nextlabel.loop.corpus.consensus import Consensus
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.reports import reliabilities
from nextlabel.loop.reports.reliabilities import Reliabilities
from nextlabel.loop.service import Service
from nextlabel.store.readings import Labelling
from nextlabel.store.records import Vote

_MOST_LABELS = 2000  # of a larger test set, a sample is enough
_MOST_UNCHECKED = 0.1  # the share of the labels that the ceiling may leave out
_HARMLESS = 0.97  # a ceiling that may be this high gets no warning
_FEWEST_EACH = 10  # held-out labels, for an annotator to be compared with the rest
_SIGNIFICANCE = 0.05

_UNCHECKED = (
    "Too few labels have a second opinion to tell how many are right. Set `overlap_share`, and "
    "have at least two named annotators lease batches."
)


@dataclass(frozen=True)
class LabelNoise:
    ceiling: Interval | None  # the share of the held-out labels that are right
    reason: str | None  # why there is none
    warning: str | None = None


def report(service: Service, snapshot: Snapshot, project: Project) -> LabelNoise:
    survey = project.survey
    if not survey.is_enough:
        return LabelNoise(None, project.design.why_too_small(takes_test_set=True))
    labelling = service.truth.labelling(snapshot.fit.corpus)
    positions = np.flatnonzero(survey.is_held_out)
    positions = positions[arrays.evenly_spaced(len(positions), _MOST_LABELS)]
    serials = snapshot.build.serials[survey.rows[positions]].tolist()
    votes = [[v for v in labelling.votes.get(s, ()) if v.classes is not None] for s in serials]
    if ceiling := _ceiling(labelling, votes):
        return LabelNoise(ceiling, None, _of_ceiling(ceiling))
    predicted = project.model.decide(survey.as_new[positions])
    agrees = (predicted == survey.truth[positions]).all(axis=1)
    return LabelNoise(None, _UNCHECKED, _of_odd_annotator(votes, agrees))


def _ceiling(labelling: Labelling, votes: Sequence[Sequence[Vote]]) -> Interval | None:
    """From the votes of each held-out document."""
    known = reliabilities.of(labelling)
    judge = Consensus.of(labelling.corpus, labelling.votes.values())
    found = (_chance_right(cast, judge, known) for cast in votes)
    chances = [each for each in found if each is not None]
    if len(chances) < (1 - _MOST_UNCHECKED) * len(votes):
        return None
    rng = np.random.default_rng(0)
    n_right = np.sum([rng.random(reliability.N_DRAWS) < each for each in chances], axis=0)
    ceiling = reliabilities.interval(n_right / len(chances))
    return ceiling if ceiling.high - ceiling.low <= reliabilities.WIDEST else None


def _chance_right(votes: Sequence[Vote], judge: Consensus, known: Reliabilities) -> Floats | None:
    """That a document's label is right, for each draw of the reliabilities. None if unknown."""
    if any(vote.final for vote in votes):
        return np.ones(1)
    scores: defaultdict[frozenset[int], Floats] = defaultdict(lambda: np.zeros(1))
    for vote in (each for each in votes if each.annotator in known.draws):
        answer = consensus.meaning(judge.corpus, vote.classes)
        evidence = agreement.weights(known.draws[vote.annotator], known.n_answers)
        scores[answer] = scores[answer] + evidence
    if not scores:
        return None
    label = scores[consensus.meaning(judge.corpus, judge.decide(votes))]
    # An answer that nobody gave scores 0, and may be the true one.
    n_ungiven = known.n_answers - len(scores)
    ungiven = [np.log(n_ungiven)] if n_ungiven > 0 else []
    total = special.logsumexp(np.broadcast_arrays(*scores.values(), *ungiven), axis=0)
    chances: Floats = np.exp(label - total)
    return chances


def _of_ceiling(ceiling: Interval) -> str | None:
    if ceiling.high >= _HARMLESS:
        return None
    return (
        f"Going by how often annotators differ, only about {ceiling.estimate:.0%} "
        f"({ceiling.low:.0%} to {ceiling.high:.0%}) of the labels that measure the model are "
        "right. Even a perfect model would score no more, so the true accuracy is probably higher "
        "than shown."
    )


def _of_odd_annotator(votes: Sequence[Sequence[Vote]], agrees: Mask) -> str | None:
    """With no second opinions, a careless annotator still shows: the model agrees less with them.

    This is Fisher's exact test of each against the rest, corrected for the number of tests.
    """
    pairs = zip(votes, agrees.tolist(), strict=True)
    alone = [(cast[0].annotator, is_alike) for cast, is_alike in pairs if len(cast) == 1]
    n_labels = Counter(who for who, _ in alone)
    n_alike = Counter(who for who, is_alike in alone if is_alike)
    n, alike = len(alone), n_alike.total()
    p_values = {
        who: _chance_of_so_few(n_alike[who], own, alike, n)
        for who, own in sorted(n_labels.items())
        if _FEWEST_EACH <= own <= n - _FEWEST_EACH
    }
    who = min(p_values, key=p_values.__getitem__, default=None)
    if who is None or p_values[who] * len(p_values) > _SIGNIFICANCE:
        return None
    name = repr(who) if who else "the unnamed annotator"
    return (
        f"The model agrees with {n_alike[who]:,} of the {n_labels[who]:,} held-out labels by "
        f"{name}, but with {alike - n_alike[who]:,} of the other {n - n_labels[who]:,}. Unless "
        "that annotator had harder texts, many of their labels are wrong, and the true accuracy is "
        "higher than shown. Set `overlap_share` to find out."
    )


def _chance_of_so_few(hits: int, drawn: int, all_hits: int, n: int) -> float:
    """The hypergeometric distribution function. `scipy.stats` has it, but is slow to import."""
    ways = sum(comb(all_hits, k) * comb(n - all_hits, drawn - k) for k in range(hits + 1))
    return ways / comb(n, drawn)
