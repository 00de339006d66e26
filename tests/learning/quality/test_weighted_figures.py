"""Figures from weighted labels, against textbook intervals and against simulated truths."""

import numpy as np
import pytest
from scipy import special, stats

from nextlabel.learning.quality import evaluation
from nextlabel.learning.quality.audit import log_odds, rates
from nextlabel.learning.quality.audit.detection import Outlook
from nextlabel.learning.quality.audit.rates import Rates
from nextlabel.learning.quality.audit.survey import post_stratified
from nextlabel.learning.quality.audit.totals import Census


@pytest.mark.parametrize(("hits", "false_alarms", "misses"), [(7, 3, 5), (4, 0, 1), (0, 6, 2)])
def test_with_equal_weights_the_intervals_are_the_textbook_ones(hits, false_alarms, misses):
    counts = [hits, false_alarms, misses, 30]
    is_flagged = np.repeat([True, True, False, False], counts)
    has_class = np.repeat([True, False, True, False], counts)
    found = Rates.of(is_flagged, has_class, np.full(sum(counts), 3.0))
    exact = stats.binomtest(hits, hits + false_alarms).proportion_ci(0.9, "exact")
    assert (found.precision.low, found.precision.high) == pytest.approx(exact)
    exact = stats.binomtest(hits, hits + misses).proportion_ci(0.9, "exact")
    assert (found.recall.low, found.recall.high) == pytest.approx(exact)
    assert found.f1.estimate == pytest.approx(2 * hits / (2 * hits + false_alarms + misses))


def test_a_miss_that_heavy_labels_could_hide_widens_the_interval():
    is_flagged = np.arange(60) < 30
    even, uneven = (Rates.of(is_flagged, is_flagged, np.where(is_flagged, 1, w)) for w in (1, 20))
    assert even.recall.estimate == uneven.recall.estimate == 1
    assert uneven.recall.low < 0.5 < 0.9 < even.recall.low


def test_the_labels_that_it_takes_to_show_a_precision():
    assert rates.labels_to_show(0.9, 1) == 29  # 0.9²⁹ is the first power below 0.05
    assert rates.labels_to_show(0.9, 0.9) == np.inf


def test_the_outlook_matches_a_count_at_each_threshold():
    rng = np.random.default_rng(0)
    scores, chances = rng.integers(1, 9, 50) / 10, rng.random(50)
    outlook = Outlook.of(scores, chances)
    for at, threshold in enumerate(outlook.thresholds):
        flagged = chances[scores >= threshold]
        assert outlook.precision[at] == pytest.approx(flagged.mean())
        assert outlook.f1[at] == pytest.approx(2 * flagged.sum() / (len(flagged) + chances.sum()))


def test_with_no_model_the_score_interval_is_wilsons():
    truth, even = (np.arange(40) < 6)[:, None], np.full((40, 1), 0.5)
    shifts = [log_odds.shift_at(z, truth, even, np.ones(40)) for z in (0, 1.644854, -1.644854)]
    expected = list(vars(evaluation.wilson(6, 40)).values())
    assert special.expit(np.ravel(shifts)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("n_scores", [1, 3, 1000])
def test_the_weights_share_out_all_the_other_documents(n_scores):
    rng = np.random.default_rng(0)
    sample, others = rng.integers(n_scores, size=45), rng.integers(n_scores, size=300)
    assert post_stratified(
        sample, rng.random(45), others, np.full(300, 2.0)
    ).sum() == pytest.approx(600)


@pytest.mark.parametrize(("slope", "shift"), [(1, 0), (1.4, 0), (0.5, -1)])
def test_a_count_holds_nine_times_in_ten_from_an_uneven_audit_and_poor_probabilities(slope, shift):
    rng = np.random.default_rng(0)
    held = []
    for _ in range(300):
        logits = rng.normal(-2, 1.5, 1100)
        truth = (rng.random(1100) < special.expit(logits))[:, None]
        said = special.expit(slope * logits + shift)[:, None]
        audit, rest = np.split(np.argsort(rng.random(1100) / np.exp(logits / 2)), [100])
        weights = post_stratified(
            logits[audit], np.exp(-logits[audit] / 2), logits[rest], np.ones(1000)
        )
        given = said[rest], np.ones(1000), 1, truth[audit], said[audit], weights
        census = Census(1100, np.zeros(1), 0, 0, *given)
        _, low, high = census.count(census.truth, census.predicted, census.rest)[:, 0]
        held.append(low <= truth[rest].sum() <= high)
    assert np.mean(held) == pytest.approx(0.9, abs=0.07)
