"""The words that tell of a class, and those behind a prediction."""

import random

import numpy as np
import pytest

from nextlabel.learning.quality import explanation
from nextlabel.learning.text import phrases
from nextlabel.learning.text.words import tokenise
from tests.support import texts

PRESETS = ["default", "paper"]
# For each script: the words of two classes, and words that both use.
UNSPACED = {
    "Chinese": (
        ["好吃", "性价比", "新鲜"],
        ["太慢", "差评", "服务员"],
        ["今天", "米饭", "我们", "外卖"],
    ),
    "Thai": (["อร่อย", "สะอาด"], ["แพงไป", "ผิดหวัง"], ["วันนี้", "ข้าวมัน", "เพื่อน", "โต๊ะ"]),
}


def fitted(written, labelled, preset):
    """The texts take two classes in turn."""
    return texts.model(written, {row: row % 2 for row in range(labelled)}, preset=preset)


def class_words(model):
    return explanation.class_words(model, np.arange(len(model.index)))


def unspaced_model(script, preset):
    *own, shared = UNSPACED[script]
    rng = random.Random(0)
    words = [[rng.choice(own[row % 2]), *rng.sample(shared, 2)] for row in range(300)]
    return fitted(["".join(rng.sample(each, 3)) for each in words], 60, preset)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_class_has_its_own_words_and_none_that_all_use(preset):
    written = [row["text"] for row in texts.documents(300)]
    sport, food = class_words(fitted(written, 40, preset))
    assert (set(sport), set(food)) == (set(texts.TOPICS["sport"]), set(texts.TOPICS["food"]))


def test_a_class_with_too_few_labels_has_no_words():
    written = [row["text"] for row in texts.documents(300)]
    with_five, with_four = class_words(fitted(written, 9, "default"))
    assert with_five
    assert with_four == []


def test_labels_that_have_nothing_to_do_with_the_texts_give_no_words():
    written = [row["text"] for row in texts.noise(400)]
    assert class_words(fitted(written, 400, "default")) == [[], []]


def test_labelled_documents_count_even_outside_the_sample():
    written = [row["text"] for row in texts.documents(300)]
    sport, _ = explanation.class_words(fitted(written, 300, "paper"), np.arange(4))
    assert set(sport) == set(texts.TOPICS["sport"])


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("script", UNSPACED)
def test_a_script_without_spaces_has_whole_words(script, preset):
    found = class_words(unspaced_model(script, preset))
    for words, own in zip(found, UNSPACED[script], strict=False):
        assert set(words[: len(own)]) == set(own)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_prediction_without_spaces_is_explained_by_whole_words(preset):
    model = unspaced_model("Chinese", preset)
    found = explanation.telling_words(model, "今天性价比米饭", None, 0, propagate=False)
    assert found[0][0] == "性价比"
    assert {word for word, _ in found} <= {"今天", "性价比", "米饭"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("Good, cheap!", ["good", "cheap"]),
        ("好,wifi很快", ["好", "wifi", "很快"]),
        ("味道挺漂亮的", ["味道", "挺漂亮的"]),
        ("一二三四五", ["一二", "三四五"]),
    ],
)
def test_a_text_is_split_between_its_rarest_pairs(text, expected):
    counts = {tuple("味道"): 9, tuple("挺漂"): 2, tuple("漂亮"): 8, tuple("亮的"): 3}
    assert ["".join(each) for each in phrases.split(tokenise(text), counts)] == expected
