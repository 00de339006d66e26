"""What a build holds in memory, and that saving memory changes no result."""

import weakref
from dataclasses import replace

import numpy as np
import pytest

from nextlabel.learning import Index, Recipe
from nextlabel.learning.index.matrix import Shard
from nextlabel.learning.index.shards import Shards
from nextlabel.learning.text import tokens
from nextlabel.learning.text.tokens import TokenisedTexts, Tokens
from nextlabel.store.cache.packing import pack
from tests.support import texts
from tests.support.memory import traced

TEXTS = [row["text"] for row in texts.blurred(300)]
AWKWARD = ["", "not", "good at all", "never " + "long " * 200, ""]


@pytest.mark.parametrize("preset", ["paper", "default"])
@pytest.mark.parametrize("run", [7, 150])
def test_counting_in_runs_gives_the_very_same_index(preset, run, monkeypatch):
    corpus = [*AWKWARD, *TEXTS, *AWKWARD]
    at_once = Index.build(corpus, Recipe.of(preset))
    monkeypatch.setattr(tokens, "_RUN", run)
    assert len(list(Tokens.read(corpus).runs())) > 10
    assert pack(Index.build(corpus, Recipe.of(preset))) == pack(at_once)


def test_counting_takes_little_more_memory_than_the_counts(monkeypatch):
    monkeypatch.setattr(tokens, "_RUN", 2000)
    vocabulary = Index.build(TEXTS, Recipe.of()).vocabulary
    many = Tokens.read(TEXTS * 50)
    counts, _, peak = traced(lambda: vocabulary.counts(many))
    assert peak < 3 * (counts.data.nbytes + counts.indices.nbytes)


def test_the_tokens_of_a_shard_are_freed_before_the_next_gets_its_rows(monkeypatch):
    readings = Shards([TokenisedTexts.of(TEXTS[start : start + 100]) for start in (0, 100, 200)])
    columns = Index.learn(readings, Recipe.of())
    references = [weakref.ref(part.tokens) for part in readings.parts]
    encode, alive = Index._encode_shard, []

    def watched(index, part):
        alive.append(sum(reference() is not None for reference in references))
        return encode(index, part)

    monkeypatch.setattr(Index, "_encode_shard", watched)
    assert len(columns.extended(readings)) == 300
    assert alive == [3, 2, 1]


@pytest.mark.parametrize(("preset", "are_kept"), [("paper", True), ("default", False)])
def test_links_are_the_same_whether_they_are_kept_or_not(preset, are_kept):
    index = Index.build([*AWKWARD, *TEXTS], Recipe.of(preset))
    (shard,) = index.matrix.shards.parts
    assert (shard.kept_links is not None) == are_kept

    kept = Shard.of(shard.features, shard.word_weights, keeps_links=True)
    worked_out = replace(kept, kept_links=None)
    rows = np.array([40, 0, 3, 40])
    assert np.array_equal(worked_out.links.toarray(), kept.links.toarray())
    assert np.array_equal(worked_out.links_at(rows).toarray(), kept.links.toarray()[rows])
    assert np.array_equal(index.rows.word_counts, (kept.links.toarray() > 0).sum(axis=0))
