"""Corpora that between them use every feature that is stored, made through the API alone."""

from tests.support import texts

MODEL = "Xenova/all-MiniLM-L6-v2"
ROWS = texts.documents(120, topics=3)
ODD_DOCUMENT = {"id": "007\né", "text": "=1+1\r\n阴天\u2028", "meta": {"stars": [1.5, None]}}


def team(api, name):
    """Several annotators, leases, an audit, a test set, and classes that have changed."""
    settings = {"audit_share": 0.3, "overlap_share": 0.5, "lease_seconds": 86400, "c": 3}
    api.register(ROWS, 12, name, settings=settings, descriptions={"space": "Stars and planets"})
    test_set = [row | {"selectable": False} for row in ROWS[100:]]
    api.post(f"/corpora/{name}/documents", {"documents": [*test_set, ODD_DOCUMENT]})
    api.post(f"/corpora/{name}/documents/delete", {"ids": ["d3", "d50"]})

    classes = {row["id"]: row["label"] for row in ROWS}
    for annotator in "annotator-1", "annotator-2":
        for id_ in api.leased(annotator, corpus=name, n=20)[2:]:
            label = classes.get(id_, "food")
            api.label(id_, label, name, annotator=annotator, seconds=1 / 3, source="tool")
    api.label("d0", "food", name, annotator="annotator-1", time="2020-02-03T04:05:06Z")
    api.label("d1", "meals", name, annotator="lead", final=True)
    api.label("d60", None, name, annotator="annotator-3", skip=True)
    api.post(f"/corpora/{name}/labels/delete", {"ids": ["d2"]})
    words = [{"word": "garlic", "label": "meals"}, {"word": "today", "skip": True}]
    api.post(f"/corpora/{name}/words", {"words": words})
    api.patch(name, merge={"meals": "food"}, rename={"sport": "Games"})


def paper(api, name):
    """The paper's preset, with a lexicon and the posteriors of an ended round."""
    options = {
        "preset": "paper",
        "classes": ["space", "food", "sport"],
        "lexicon": "vader",
        "polarity": {"positive": "sport", "negative": "food"},
        "settings": {"alpha": 0.6, "edge_weight": "idf", "bigrams": False},
    }
    api.register(ROWS, 20, name, **options)
    api.post(f"/corpora/{name}/rounds")


def multi_label(api, name):
    rules = [{"if": "sport", "implies": "news"}, {"if": "news", "excludes": "advert"}]
    api.register(texts.tagged(80), 40, name, multi_label=True, rules=rules)


def own_vectors(api, name):
    rows = [row | {"vector": [at % 3, 1 / (1 + at), -0.25]} for at, row in enumerate(ROWS)]
    documents = rows[:20] + [row | {"label": None} for row in rows[20:]]
    api.post("/corpora", {"name": name, "documents": documents})


def embeddings(api, name):
    api.register(ROWS[:40], 9, name, embeddings=MODEL)


def two_layers(api, name):
    """Large enough that later documents join the index without a full build."""
    api.post("/corpora", {"name": name, "documents": texts.noise(10_000)})
    later = [row | {"id": f"later-{row['id']}"} for row in ROWS[:20]]
    api.post(f"/corpora/{name}/documents", {"documents": later})


def example(api, name):
    """`serve --demo` has registered it."""
    api.label("r90", "positive", name)


PROJECTS = {
    each.__name__: each
    for each in [team, paper, multi_label, own_vectors, embeddings, two_layers, example]
}
