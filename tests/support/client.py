"""A client that holds every reply to the API's conventions."""

import requests

from tests.support import texts


class Client:
    def __init__(self, send):
        self.send = send  # (method, path, data=, json=, params=, headers=) → a response

    @classmethod
    def of_app(cls, app):
        def send(method, path, params=None, **kwargs):
            return app.test_client().open(path, method=method, query_string=params, **kwargs)

        return cls(send)

    @classmethod
    def of_url(cls, url):
        return cls(
            lambda method, path, **kw: requests.request(method, url + path, timeout=60, **kw)
        )

    def using(self, key=None, **headers):
        """The same client, with an API key or other headers."""
        headers |= {"Authorization": f"Bearer {key}"} if key else {}
        return Client(lambda *args, **kwargs: self.send(*args, **{"headers": headers} | kwargs))

    def call(self, method, path, body=None, status=(200, 201, 204), **params):
        content = {"data": body} if isinstance(body, bytes) else {"json": body}
        response = self.send(method, path, params=params, **content)
        assert response.status_code in status, response.text
        if response.status_code == 204:
            return None
        return response.json() if callable(response.json) else response.json

    def get(self, path, **params):
        return self.call("GET", path, **params)

    def post(self, path, body=None, **params):
        return self.call("POST", path, body, **params)

    def refusal(self, status, method, path, body=None, **params):
        """The `detail` of a request that must fail with this status."""
        problem = self.call(method, path, body, [status], **params)
        assert problem["status"] == status
        assert problem["title"]
        return problem["detail"]

    def every(self, path, limit=1000, **params):
        items = []
        page = {"next": ""}
        while page["next"] is not None:
            page = self.get(path, limit=limit, cursor=page["next"], **params)
            items += page["items"]
        return items

    def register(self, rows, labelled=0, name="c", **options):
        """Register `rows`, with the labels of the first few."""
        documents = rows[:labelled] + texts.unlabelled(rows[labelled:])
        return self.post("/corpora", {"name": name, "documents": documents, **options})

    def label(self, id_, label, name="c", **more):
        return self.post(
            f"/corpora/{name}/labels", {"labels": [{"id": id_, "label": label, **more}]}
        )

    def answer(self, *answers, teacher="m", name="c", **params):
        path = f"/corpora/{name}/teachers/{teacher}/answers"
        return self.post(path, {"answers": list(answers)}, **params)

    def leased(self, annotator, **params):
        return [item["id"] for item in self.post("/select", annotator=annotator, **params)["items"]]

    def work(self, rows, *sizes, **params):
        """Lease batches of these sizes, and give them the labels that `rows` have. Returns them."""
        answers = {str(row["id"]): row["label"] for row in rows}
        done = []
        for n in sizes:
            items = self.post("/select", annotator="a", n=n, **params)["items"]
            labels = [{"id": i["id"], "label": answers[i["id"]], "annotator": "a"} for i in items]
            self.post("/corpora/c/labels", {"labels": labels})
            done += items
        return done

    def patch(self, name="c", **changes):
        return self.call("PATCH", f"/corpora/{name}", changes)

    def download(self, path, **params):
        response = self.send("GET", path, params=params)
        assert response.status_code == 200, response.text
        return response.content if hasattr(response, "content") else response.data

    def selected(self, **params):
        return [item["id"] for item in self.get("/select", **params)["items"]]

    def probabilities(self, text, **params):
        return self.post("/predict", {"text": text}, **params)["items"][0]["probabilities"]

    def everything(self, name="c"):
        """All that a client can see of a corpus."""
        lists = [self.every(f"/corpora/{name}/{kind}") for kind in ("documents", "labels", "words")]
        return self.get(f"/corpora/{name}"), *lists
