import io
from functools import cache

import numpy as np
import pytest

from nextlabel import offline
from nextlabel.learning import Answers, Index, Labels, Model, Recipe, Task, distil, select
from nextlabel.learning.arrays import Sparse
from nextlabel.learning.index.shards import Shards
from nextlabel.learning.models import reliance, training
from nextlabel.learning.models.hints import word_hints
from nextlabel.learning.selection.strategies import COLD_START, STRATEGIES
from nextlabel.learning.text.tokens import TokenisedTexts
from nextlabel.store.cache.packing import pack, unpack
from tests.support import texts

N = 240
ROWS = np.arange(N)
TEXTS = [row["text"] for row in texts.blurred(N)]
CLASSES = ROWS % 4
TRUTH = Labels.of(ROWS, CLASSES, 4)
RECIPE = Recipe.of()
RANDOM = np.random.default_rng(0).integers(4, size=N)


@cache
def plain():
    return Index.build(TEXTS, RECIPE)


def hard(classes, rows=ROWS):
    return Answers.of(rows, np.eye(4)[classes[rows]])


def taught(*answers, labels=0, withheld=None, index=None):
    teachers = [distil(plain(), TRUTH.task, f"t{i}", a, withheld) for i, a in enumerate(answers)]
    teachers = [unpack(pack(each), type(each)) for each in teachers]  # read-only, as from Redis
    return Model.fit((index or plain()).with_teachers(teachers), RECIPE, TRUTH[ROWS[:labels]])


def accuracy(model, rows=ROWS[100:]):
    return np.mean(model.predict(rows).argmax(axis=1) == CLASSES[rows])


def trust(model, teacher=0):
    return reliance.trusts(model.index, model.classifier)[teacher]


def test_what_a_teacher_leaves_unsaid_is_shared_among_the_other_classes():
    given = Sparse(([0.64, 0.0, 1], [0, 0, 1], [0, 1, 3]), (2, 5))
    roots = np.sqrt([[0.64, 0.09, 0.09, 0.09, 0.09], [0, 1, 0, 0, 0]])
    expected = roots - roots.mean(axis=1, keepdims=True)
    assert Task(5).kind.answer_scores(given) == pytest.approx(expected, abs=1e-6)


def test_before_any_label_it_says_what_the_teacher_says():
    swapped = np.array([1, 0, 2, 3])[CLASSES]
    model = taught(hard(swapped))
    assert (model.predict(ROWS).argmax(axis=1) == swapped).all()
    assert trust(model) == pytest.approx([0.9] * 4, abs=0.01)


def test_teachers_that_agree_share_their_trust():
    assert trust(taught(*[hard(CLASSES)] * 4)) == pytest.approx([0.45] * 4, abs=0.01)


def test_labels_mend_a_teacher_class_by_class():
    model = taught(hard(np.array([1, 0, 2, 3])[CLASSES]), labels=20)
    assert accuracy(model) == 1
    assert trust(model)[:2].max() < 0 < 0.7 < trust(model)[2:].min()


def test_a_guessing_teacher_is_known_for_one_before_any_label():
    assert trust(taught(hard(RANDOM))).max() < 0.15
    assert accuracy(taught(hard(RANDOM), labels=12)) >= accuracy(taught(labels=12)) - 0.02


def test_a_teacher_that_follows_the_texts_but_not_the_classes_fades():
    by_words = np.array([("w1" in t.split()) + 2 * ("w2" in t.split()) for t in TEXTS])
    assert trust(taught(hard(by_words))).min() > 0.8
    model = taught(hard(by_words), labels=60)
    assert reliance.shares(model.index, model.classifier) < 0.1
    assert accuracy(model) >= accuracy(taught(labels=60)) - 0.03


def test_of_two_teachers_the_labels_prefer_the_better():
    careless = np.where(ROWS % 3, CLASSES, RANDOM)
    model = taught(hard(careless), hard(CLASSES), labels=60)
    assert accuracy(model) == 1
    worse, better = reliance.shares(model.index, model.classifier)
    assert better > 4 * worse


def test_a_rule_that_only_ever_names_one_class_does_not_give_it_to_all():
    model = taught(hard(CLASSES, ROWS[CLASSES == 2]), labels=12)
    assert accuracy(model, ROWS[CLASSES == 2]) == 1
    assert accuracy(model) > accuracy(taught(labels=12))


def test_a_teacher_that_gives_all_documents_one_class_is_expected_to_give_it_to_new_texts():
    model = taught(hard(0 * CLASSES), labels=24, withheld=ROWS[200:])
    as_new = model.predict_new(model.index.features_as_new(ROWS[200:]))
    assert as_new == pytest.approx(model.predict(ROWS[200:]), abs=0.01)


def test_answers_for_some_documents_teach_it_about_the_rest():
    assert accuracy(taught(hard(CLASSES, ROWS[:100]), labels=4)) > accuracy(taught(labels=4)) + 0.1


def test_a_withheld_answer_counts_for_its_own_document_alone():
    changed = np.where(ROWS < 200, CLASSES, (CLASSES + 1) % 4)
    one, other = (taught(hard(c), labels=16, withheld=ROWS[200:]) for c in (CLASSES, changed))
    as_new = [m.predict_new(m.index.features_as_new(ROWS[200:])) for m in (one, other)]
    assert as_new[0] == pytest.approx(as_new[1], abs=0.02)
    assert (other.predict(ROWS[200:]).argmax(axis=1) == changed[200:]).mean() > 0.9


def test_a_labelled_word_learns_nothing_from_withheld_answers():
    changed = np.where(ROWS < 120, CLASSES, (CLASSES + 1) % 4)
    models = (taught(hard(classes), withheld=ROWS[120:]) for classes in (CLASSES, changed))
    one, other = (word_hints(m.index, 4, {"goal": [0]}).features.dense for m in models)
    assert one == pytest.approx(other, abs=0.02)


def test_propagation_gives_way_to_answers():
    alphas = [taught(hard(CLASSES, ROWS[:n]), labels=8).propagation().alpha for n in (24, N)]
    assert alphas[0] > 0.3 > 0.05 > alphas[1]


@pytest.mark.parametrize("has_dual_weights", [False, True])
def test_a_model_file_predicts_new_texts_as_the_model_does(has_dual_weights, monkeypatch):
    if has_dual_weights:
        monkeypatch.setattr(training, "MOST_WEIGHTS", 0)
        monkeypatch.setattr("nextlabel.learning.task._MANY_CLASSES", 0)
    model = taught(hard(CLASSES, ROWS[:90]), hard(RANDOM), labels=16)
    assert (model.classifier.examples is not None) == has_dual_weights
    about = offline.About(corpus="c", version=1, classes=[*"abcd"], embeddings=None, propagate=True)
    offline.save(file := io.BytesIO(), model, about)
    file.seek(0)
    expected = model.predict_new(model.index.features_of(TEXTS[200:]), propagate=True)
    assert offline.load(file).probabilities(TEXTS[200:]) == pytest.approx(expected, abs=1e-4)
    assert (expected.argmax(axis=1) == CLASSES[200:]).mean() > 0.7


def test_each_shard_gets_its_own_documents_answers():
    readings = Shards([TokenisedTexts.of(TEXTS[start : start + 80]) for start in (0, 80, 160)])
    columns = Index.of_columns(plain().vocabulary, list(plain().views), plain().graph)
    model = taught(hard(RANDOM, ROWS[::3]), index=columns.extended(readings))
    whole = taught(hard(RANDOM, ROWS[::3]))
    for rows in ROWS[::-1], ROWS[::7]:
        scored = model.index.map_features(rows, model.classifier.logits, 4)
        assert scored == pytest.approx(whole.logits(rows), abs=1e-4)


@cache
def unsure_of_some(labels):
    probabilities = np.eye(4)[CLASSES]
    probabilities[ROWS % 5 == 0] = np.random.default_rng(0).dirichlet([30] * 4, N // 5)
    return taught(Answers.of(ROWS, probabilities), labels=labels)


@pytest.mark.parametrize("labels", [0, 28])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_works_with_a_teacher(strategy, labels):
    batch = select(unsure_of_some(labels), ROWS, 10, strategy)
    assert len(set(batch.rows)) == 10
    assert np.isfinite(batch.scores).all()
    needs_labels = strategy in ("qbc", "conflict")
    assert batch.strategy == (COLD_START if needs_labels and not labels else strategy)


def test_auto_asks_what_the_teacher_doubts_and_at_first_checks_what_it_does_not():
    first, later = (select(unsure_of_some(n), ROWS, 16, "auto").rows % 5 == 0 for n in (0, 28))
    assert 4 <= first.sum() <= 12
    assert later.all()


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("n_classes", [0, 1, 2, 300])
@pytest.mark.parametrize(("n_answers", "n_withheld"), [(0, 0), (1, 0), (2, 2), (4, 0)])
def test_few_answers_for_bare_texts_give_finite_figures(
    n_answers, n_withheld, n_classes, multi_label
):
    task = Task(n_classes, multi_label)
    index = Index.build(["", "!", "a", "a", "b"], RECIPE)
    answers = Answers.of(ROWS[:n_answers], np.eye(n_answers, n_classes))
    index = index.with_teachers([distil(index, task, "t", answers, ROWS[:n_withheld])])
    for n in 0, min(2, n_classes):
        model = Model.fit(index, RECIPE, Labels(task, ROWS[:n], Sparse(np.eye(n, n_classes))))
        assert np.isfinite(model.predict(ROWS[:5], propagate=True)).all()
        assert np.isfinite(trust(model)).all()
        assert len(select(model, ROWS[:5], 5, "auto").rows) == 5 - n
