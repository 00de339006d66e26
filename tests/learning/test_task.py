"""Multi-label tasks and their rules."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from nextlabel.learning import Rule, Task, select
from nextlabel.learning.quality.simulation import Step
from nextlabel.learning.selection.strategies import STRATEGIES
from nextlabel.learning.task_kinds import MULTI_LABEL
from tests.support import texts

SERVING_MULTI_LABEL = [name for name, each in STRATEGIES.items() if MULTI_LABEL in each.task_kinds]
CLASSES = st.integers(0, 4)
RULES = st.lists(st.builds(Rule, CLASSES, CLASSES, st.booleans()), max_size=6).map(tuple)
EVERY_SET = np.array(list(np.ndindex((2,) * 5)), bool)


@given(RULES)
def test_completing_is_applying_implications_until_nothing_changes(rules):
    expected = EVERY_SET.copy()
    for rule in rules * len(rules):
        expected[:, rule.effect] |= expected[:, rule.cause] & rule.implies
    assert (Task(5, True, rules).completed(EVERY_SET) == expected).all()


@given(RULES)
def test_mending_obeys_every_rule_and_leaves_alone_what_did(rules):
    task = Task(5, True, rules)
    assume(not task.broken(task.completed(np.eye(5, dtype=bool))).any())
    mended = task.mended(EVERY_SET, np.random.default_rng(0).random(EVERY_SET.shape))
    assert not task.broken(mended).any()
    was_sound = ~task.broken(EVERY_SET).any(axis=1)
    assert (mended[was_sound] == EVERY_SET[was_sound]).all()


def test_of_two_classes_that_exclude_each_other_the_likelier_stays():
    task = Task(2, True, (Rule(0, 1, implies=False),))
    mended = task.mended(np.ones((2, 2), bool), np.array([[0.9, 0.6], [0.6, 0.9]]))
    assert mended.tolist() == [[True, False], [False, True]]


def test_it_learns_texts_of_no_class_one_and_two():
    model = texts.tagged_model(200, labelled=80)
    rows = texts.tagged(200)[80:]
    truth = np.array([[topic in row["labels"] for topic in texts.TOPICS][:3] for row in rows])
    for propagate in False, True:
        found = model.predict(texts.pool(model), propagate=propagate)
        assert (model.decide(found) == truth).all(axis=1).mean() > 0.9


def test_micro_f1_by_hand():
    guesses, truth = np.array([[1, 1, 0], [0, 0, 0]], bool), np.array([[1, 0, 0], [0, 1, 1]], bool)
    assert Step.of(2, guesses * 0.9, guesses, truth).accuracy == 2 * 1 / (2 + 3)


@pytest.mark.parametrize("strategy", SERVING_MULTI_LABEL)
@pytest.mark.parametrize("labelled", [0, 1, 20])
def test_each_strategy_that_claims_to_serves_a_multi_label_task(strategy, labelled):
    model = texts.tagged_model(labelled=labelled, rules=(Rule(0, 1, False),))
    batch = select(model, texts.pool(model), 30, strategy)
    assert len(set(batch.rows) & set(texts.pool(model))) == 30
    assert np.isfinite(batch.scores).all()
    assert (np.diff(batch.scores) <= 1e-9).all()
