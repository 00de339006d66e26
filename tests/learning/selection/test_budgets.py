"""Time, and the share of a stream."""

import numpy as np
import pytest

from nextlabel.learning import Batch
from nextlabel.learning.selection.batch import fill_time
from nextlabel.learning.selection.costs import Pace
from nextlabel.learning.selection.streams import Budget


def test_a_pace_is_learnt_despite_noise_and_a_tab_left_open():
    rng = np.random.default_rng(0)
    lengths = rng.integers(3, 300, 200)
    seconds = (8 + 0.1 * lengths) * rng.lognormal(0, 0.2, 200)
    seconds[:3] = 50_000
    found = Pace.fit(lengths, seconds).seconds(np.array([5, 250]))
    assert found == pytest.approx([8.5, 33], rel=0.15)


def test_the_first_label_may_be_the_one_that_was_left_open():
    assert Pace.fit(np.array([20]), np.array([30_000.0])).seconds(np.array([20])) < 3 * 7


@pytest.mark.parametrize("seconds", [[], [1e-300], [1e9], [1e-9, 1e9]])
def test_any_times_give_a_cost_that_is_positive_and_grows_with_length(seconds):
    pace = Pace.fit(np.zeros(len(seconds), int), np.array(seconds))
    short, long = pace.seconds(np.array([0, 100]))
    assert 0 < short < long < np.inf


def test_a_time_budget_takes_the_best_that_still_fit():
    def choose(pool, n):
        return Batch(pool[:n], -pool[:n].astype(float), "in order")

    seconds = np.array([11, 1, 1, 1, 1, 5, 3, 1, 9, 9, 9, 9, 9, 9, 9], float)
    assert fill_time(choose, np.arange(15), seconds, 10, 99).rows.tolist()[:5] == [
        1,
        2,
        3,
        4,
        5,
    ]
    assert fill_time(choose, np.arange(15), seconds, 10, 2).rows.tolist() == [1, 2]
    assert fill_time(choose, np.arange(15), seconds, 0.5, 99).rows.tolist() == []


DRIFTS = {
    "steady": lambda noise, time: noise,
    "falling": lambda noise, time: noise - 20 * time,
    "rising": lambda noise, time: noise + 20 * time,
    "all equal": lambda noise, time: 0 * noise,
    "few values": lambda noise, time: noise.round(),
}


@pytest.mark.parametrize("share", [0.03, 0.1, 0.5, 1])
@pytest.mark.parametrize("drift", DRIFTS)
def test_a_stream_keeps_within_a_tenth_of_its_budget_however_scores_drift(drift, share):
    rng = np.random.default_rng(0)
    budget = Budget()
    noise = rng.random(4000)
    scores = DRIFTS[drift](noise, np.linspace(0, 1, 4000)).tolist()
    asked = np.array([budget.admits(score, share, rng.random()) for score in scores])
    assert asked.mean() == pytest.approx(share, rel=0.1)
    if drift == "steady":
        assert noise[asked].mean() > 0.98 - 0.6 * share
