"""Made-up corpora whose right answers are known, and a reader for the public ones."""

import gzip
import json
import random
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from nextlabel.learning import Index, Labels, Model, Recipe, Task
from nextlabel.learning.arrays import indicators
from nextlabel.store.cache.packing import pack, unpack

TOPICS = {
    "sport": "goal match team coach league striker referee stadium".split(),
    "food": "soup oven butter garlic recipe flour simmer pepper".split(),
    "space": "orbit rocket planet comet galaxy lunar telescope crater".split(),
    "money": "bank loan shares profit market budget invest credit".split(),
}
FILLER = "today really quite new big small said people week again".split()


def documents(n, topics=2, seed=0):
    """Distinct texts `d0`, `d1`, … that take the topics in turn."""
    rng = random.Random(seed)
    names = list(TOPICS)[:topics]
    texts = {}
    while len(texts) < n:
        topic = names[len(texts) % topics]
        words = rng.sample(TOPICS[topic], rng.randint(2, 4)) + rng.sample(FILLER, rng.randint(1, 3))
        texts[" ".join(sorted(words))] = topic
    return [{"id": f"d{i}", "text": text, "label": texts[text]} for i, text in enumerate(texts)]


def noise(n, seed=0):
    """Any number of texts, of words with a natural spread of frequencies."""
    rows = np.random.default_rng(seed).zipf(1.3, (n, 8)) % 20_000
    return [{"id": f"d{i}", "text": " ".join(f"w{w}" for w in row)} for i, row in enumerate(rows)]


def many_classes(n, n_classes):
    """Texts that take the classes in turn. Each class has a made-up word of its own."""
    rng = random.Random(0)
    own_words = ["".join(rng.choices(ascii_lowercase, k=9)) for _ in range(n_classes)]
    rows = noise(n)
    for i, row in enumerate(rows):
        row["text"] += f" {own_words[i % n_classes]}"
        row["label"] = f"c{i % n_classes}"
    return rows


def unlabelled(rows):
    return [{key: row[key] for key in ("id", "text", "meta") if key in row} for row in rows]


def labels(rows):
    return [{"id": row["id"], "label": row["label"]} for row in rows]


def model(texts, classes=None, n_classes=2, priors=None, vectors=None, **settings):
    """`classes` maps the labelled rows to their classes. The preset is `paper` unless given."""
    recipe = Recipe.of(**{"preset": "paper"} | settings)
    classes = classes or {}
    given = Labels.of(np.array(list(classes), int), list(classes.values()), n_classes)
    # As the service has them: read-only, from Redis.
    index = unpack(pack(Index.build(texts, recipe, vectors)), Index)
    given = unpack(pack(given), Labels)
    return Model.fit(index, recipe, given, priors)


def tagged(n):
    """Texts of no topic, one or two, for a multi-label corpus."""
    rng = random.Random(0)
    rows = []
    for i in range(n):
        topics = rng.sample(list(TOPICS)[:3], (1, 2, 1, 0)[i % 4])
        words = [word for topic in topics for word in rng.sample(TOPICS[topic], 3)]
        text = " ".join([*words, *rng.sample(FILLER, 3), str(i)])
        rows.append({"id": f"d{i}", "text": text, "labels": topics})
    return rows


def tagged_model(n=60, labelled=20, rules=()):
    rows = tagged(n)
    recipe = Recipe.of()
    sets = [sorted(map(list(TOPICS).index, row["labels"])) for row in rows[:labelled]]
    given = Labels(Task(3, True, rules), np.arange(labelled), indicators(sets, 3))
    return Model.fit(Index.build([row["text"] for row in rows], recipe), recipe, given)


def topic_model(n=40, labelled=9, topics=3, **settings):
    texts = [row["text"] for row in documents(n, topics)]
    return model(texts, {row: row % topics for row in range(labelled)}, topics, **settings)


def pictures(n, seed=0):
    """Vectors that take two classes in turn. The first number tells them apart, if not cleanly."""
    vectors = np.random.default_rng(seed).normal(size=(n, 6)).astype("f")
    vectors[:, 0] += np.where(np.arange(n) % 2, 2, -2)
    return vectors


def pool(fitted):
    return np.setdiff1d(np.arange(len(fitted.index)), fitted.labels.rows)


def features(index):
    return index.features(np.arange(len(index)))


def blurred(n):
    """Documents that mix the topics with many other words, so that no two score alike."""
    rng = random.Random(0)
    rows = []
    anything = [word for words in TOPICS.values() for word in words]
    for i in range(n):
        topic = list(TOPICS)[i % len(TOPICS)]
        rare = [f"w{int(rng.paretovariate(0.4)) % 900}" for _ in range(rng.randint(2, 9))]
        words = rng.choices(TOPICS[topic], k=2) + rng.choices(anything, k=2) + rare
        rows.append(
            {"id": f"d{i}", "text": " ".join(rng.sample(words, len(words))), "label": topic}
        )
    return rows


def rare(n, share=0.1, hint=0.5, seed=0):
    """Texts of which a `share` are `rare`. Each of their words is a telling one with chance `hint`.

    A `common` text's are too, a quarter as often, so no classifier can be right about them all.
    """
    rng = random.Random(seed)
    rows = []
    for i in range(n):
        label = "rare" if rng.random() < share else "common"
        chance = hint if label == "rare" else hint / 4
        words = [
            rng.choice(TOPICS["space"]) if rng.random() < chance else f"w{rng.randrange(40)}"
            for _ in range(8)
        ]
        rows.append({"id": f"d{i}", "text": " ".join(words), "label": label})
    return rows


def read_corpus(folder, name):
    with gzip.open(Path(folder) / f"{name}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]
