"""A screening project, with a pile's own labels in place of a person."""

from tests.support import texts


def post(api, rows, **more):
    api.post("/corpora/c/labels", {"labels": [row | more for row in texts.labels(rows)]})


def screen(api, rows, n):
    """Lease a batch and label it. Returns its rows."""
    by_id = {row["id"]: row for row in rows}
    batch = [by_id[id_] for id_ in api.leased("ann", n=n)]
    post(api, batch, annotator="ann")
    return batch


def until_stop(api, rows, n):
    """The progress at the first advice to stop."""
    while (progress := api.get("/corpora/c/progress"))["stopping"]["advice"] != "stop":
        screen(api, rows, n)
    return progress
