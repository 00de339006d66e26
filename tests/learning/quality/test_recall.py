"""The test of recall, against slow and obvious versions of it."""

from math import comb, log

import numpy as np
import pytest
from scipy import stats

from nextlabel.learning.quality.stopping import recall
from nextlabel.learning.quality.stopping.recall import Reading
from nextlabel.learning.quality.stopping.screening import History


def reading(found, unread, size=10, unscreened=()):
    batches = np.arange(len(found))
    return Reading(
        np.full(len(found), size), np.array(found), ~np.isin(batches, unscreened), unread
    )


def slow_p_value(given, missed):
    odds = recall.odds(given, missed)
    mean_odds = np.mean([odds if i < 3 else 1 for i in range(missed)])
    chances = []
    for first in range(len(given.read)):
        pile = given.unread + given.read[first:].sum()
        escapes = 1.0
        for size, is_screened in zip(given.read[first:], given.is_screened[first:], strict=True):
            for _ in range(size):
                escapes *= (1 - 1 / pile) ** mean_odds if is_screened else 1
                pile -= 1
        finds = int(given.found[first:].sum())
        n = finds + missed
        terms = [comb(n, x) * (1 - escapes) ** x * escapes ** (n - x) for x in range(finds + 1)]
        chances.append(sum(terms))
    return min(chances)


def test_the_bound_is_the_most_that_the_slow_test_does_not_reject():
    given = reading([9, 7, 4, 0, 2, 1, 0, 0, 1, 0, 0, 0], unread=60, unscreened=[0, 4, 9])
    slow = [slow_p_value(given, missed) for missed in range(1, 61)]
    assert [recall.p_value(given, missed) for missed in range(1, 61)] == pytest.approx(slow)
    most = max(missed for missed, p in enumerate(slow, 1) if p >= 0.1)
    assert recall.odds(given, most) > 1
    assert recall.interval(given, passed_over=2).low == 24 / (24 + most + 2)


def test_the_odds_are_the_root_of_the_lower_limit_of_an_exponential_rate():
    # Twenty finds, half way through the first of two batches, and one document that is left.
    exposure = 20 * log(1000 / 950) / 2 + log(1000 / 900)
    lower_limit = stats.chi2.ppf(0.1, 2 * 20) / (2 * exposure)
    assert recall.odds(reading([20, 0], 900, size=50), 1) == pytest.approx(lower_limit**0.5)


def test_with_a_useless_ranking_it_is_the_hypergeometric_test():
    given = reading([0, 0, 0, 1] * 20 + [0] * 10, unread=100)
    assert recall.odds(given, 3) == 1
    plain = stats.hypergeom.cdf(0, 200, 3, 100)
    assert plain <= recall.p_value(given, 3) <= 1.02 * plain


@pytest.mark.parametrize(("separation", "least_unread"), [(0, 0), (2.5, 0.3)])
def test_the_first_stop_has_its_recall_nine_times_in_ten(separation, least_unread):
    rng = np.random.default_rng(0)
    is_target = np.arange(1000) < 40
    recalls, unread = [], []
    for _ in range(100):
        order = np.argsort(-rng.normal(separation * is_target))
        found = is_target[order].reshape(-1, 20).sum(axis=1)
        for n in range(1, 51):
            too_many = found[:n].sum() // 19 + 1
            if recall.p_value(reading(found[:n], 1000 - 20 * n, size=20), too_many) < 0.1:
                break
        recalls.append(found[:n].sum() / 40)
        unread.append(1 - n / 50)
    assert np.mean(np.array(recalls) >= 0.95) >= 0.9
    assert np.mean(unread) > least_unread


def test_labels_that_came_together_stay_together_and_small_batches_are_joined():
    times = np.repeat(np.arange(17.0), [1, 1, 30, *[1] * 12, 25, 3])
    history = History.of(np.arange(len(times)), times < 2, times)
    assert history.edges.tolist() == [0, 2, 32, 42, 44, 69, 72]
    assert history.found.tolist() == [2, 0, 0, 0, 0, 0]
