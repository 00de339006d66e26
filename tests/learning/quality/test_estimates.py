"""Agreement, reliability and accuracy, against published figures and simulations."""

import numpy as np
import pytest

from nextlabel.learning.quality import evaluation
from nextlabel.learning.quality.audit import sampling_plan
from nextlabel.learning.quality.labels import agreement
from nextlabel.learning.quality.labels.agreement import Ballots
from nextlabel.learning.text.words import text_digest


def ballots(table, n_answers):
    """From annotators × documents, with −1 for no answer."""
    annotators, documents = np.nonzero(table >= 0)
    answers = table[annotators, documents]
    return Ballots(documents, annotators, answers, 0 * answers, len(table), n_answers)


def test_alpha_is_one_less_the_ratio_of_observed_to_expected_disagreement():
    table = np.random.default_rng(0).integers(-1, 3, (4, 30))
    units = [unit for unit in (column[column >= 0] for column in table.T) if len(unit) > 1]
    values = np.concatenate(units)
    observed = sum((unit[:, None] != unit).sum() / (len(unit) - 1) for unit in units) / len(values)
    expected = (values[:, None] != values).sum() / len(values) / (len(values) - 1)
    assert agreement.alpha(ballots(table, 3)) == pytest.approx(1 - observed / expected)
    assert agreement.alpha(ballots(np.zeros((2, 5), int), 2)) is None


@pytest.mark.parametrize("n_answers", [2, 6])
def test_reliabilities_are_recovered_from_pairs_alone(n_answers):
    rng = np.random.default_rng(0)
    skills = np.array([0.95, 0.9, 0.8, 0.65, 0.55])
    slips = (rng.random((5, 6000)) > skills[:, None]) * rng.integers(1, n_answers, (5, 6000))
    table = (rng.integers(n_answers, size=6000) + slips) % n_answers
    table[rng.random(table.shape).argsort(axis=0) > 1] = -1
    assert agreement.reliabilities(ballots(table, n_answers)) == pytest.approx(skills, abs=0.05)


@pytest.mark.parametrize("overconfidence", [-0.1, 0, 0.1])
def test_the_interval_holds_the_truth_even_if_the_model_misjudges_itself(overconfidence):
    rng = np.random.default_rng(0)
    found = []
    confidence = rng.uniform(0.3, 0.9, 5000)
    truth = confidence.mean() - overconfidence
    for _ in range(1000):
        drawn = rng.choice(confidence, 50)
        right = rng.random(50) < drawn - overconfidence
        own = evaluation.accuracy(right, drawn, confidence, np.ones(50))
        plain = evaluation.wilson(right.sum(), 50)
        assert own.high - own.low <= plain.high - plain.low + 1e-12
        found.append((own.low <= truth <= own.high, own.estimate - truth))
    assert np.mean(found, axis=0) == pytest.approx((0.9, 0), abs=0.03)


def test_random_keys_are_even_and_one_draw_says_nothing_of_another():
    digests = np.array([text_digest(str(at)) for at in range(10_000)])
    first, second = (sampling_plan.random_keys(digests, draw) < 0.2 for draw in "ab")
    assert (first.mean(), second.mean(), (first & second).mean()) == pytest.approx(
        (0.2, 0.2, 0.04), abs=0.01
    )
