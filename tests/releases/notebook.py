"""A user's program that calls the public Python names. It prints the type and shape of each result.

Each release's own Python runs this, so it imports nothing from the tests.
"""

import io
import json

import numpy as np
from scipy import sparse

from nextlabel import offline
from nextlabel.learning import Context, Examples, Index, Labels, Model, Recipe, Rule, Task, select

TEXTS = [f"{words} {n}" for n in range(20) for words in ("goal match team", "soup oven butter")]
ROWS = np.arange(len(TEXTS))


def use(recipe, labels):
    index = Index.build(TEXTS, recipe)
    new = index.features_of(["goal", "soup"])
    hint = Examples(new, sparse.csr_array(np.eye(2, dtype="f")), are_labels=False)
    model = Model.fit(index, recipe, labels, extra=[hint])
    probabilities = model.predict(ROWS, propagate=True)
    chosen = model.decide(probabilities)
    assert chosen[:, 0].tolist() == [True, False] * 20

    context = Context(costs=np.ones(len(TEXTS)), pending=ROWS[10:12], spared=ROWS[12:14])
    batch = select(model, ROWS, n=5, strategy="auto", seed=1, context=context)

    about = offline.About(
        corpus="c", version=1, classes=["a", "b"], embeddings=None, propagate=True
    )
    file = io.BytesIO()
    offline.save(file, model, about)
    file.seek(0)
    loaded = offline.load(file)
    assert (loaded.about, loaded.classes) == (about, ["a", "b"])

    task = model.task
    return [
        *(recipe.is_paper, recipe.cutoff(1000), recipe.settings["c"]),
        *(index.digests, index.lengths, index.copies(ROWS[:2]), index.edges(ROWS).sum()),
        *(len(index.profiles(ROWS)), list(index.apart(new)), len(index.outline())),
        *(labels.meant(), labels[ROWS[:2]].rows),
        *(task.probabilities(model.logits(ROWS)), task.doubt(probabilities)),
        *(task.questions(probabilities), task.mended(task.completed(chosen), probabilities)),
        *(task.broken(chosen), task.multi_label),
        *(model.is_informed, model.has_opinion, model.predict_new(new)),
        *(model.choose(probabilities), model.confidence(probabilities, chosen)),
        model.score(ROWS, lambda own, features: own.predict_new(features, propagate=True)[:, 0]),
        model.score(
            ROWS, lambda own, features: own.index.edges_of(features).sum(axis=1) * own.recipe.c
        ),
        *(batch.rows, batch.scores, batch.strategy),
        *(loaded.predict(["goal"]), loaded.probabilities(["goal", "soup"])),
    ]


single = Labels.of(ROWS[:10], ROWS[:10] % 2, n_classes=2)
multi = Labels(Task(2, True, (Rule(0, 1, implies=False),)), single.rows, single.targets)
results = [
    *use(Recipe.of("default", c=4), single),
    *use(Recipe.of("paper"), single),
    *use(Recipe.of(), multi),
]
print(json.dumps([[np.asarray(each).dtype.kind, np.shape(each)] for each in results]))
