"""Drive the whole loop on a labelled file, with the file's own labels standing in for people.

    python examples/loop.py reviews.jsonl --strategy bng --n 100

The file can be any that nextlabel reads. A fifth of it is held out, to measure accuracy. The
script needs only the standard library, and deletes the corpus that it makes.
"""

import argparse
import json
import random
import uuid
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("file", type=argparse.FileType("rb"))
parser.add_argument("--url", default="http://127.0.0.1:8000")
parser.add_argument("--strategy", help="by default, the service's")
parser.add_argument("--n", type=int, default=25, help="labels a round")
parser.add_argument("--rounds", type=int, default=10)
parser.add_argument("--text-column")
parser.add_argument("--label-column")
args = parser.parse_args()


def call(method, path, body=None, **query):
    given = {key: value for key, value in query.items() if value is not None}
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    request = Request(f"{args.url}{path}?{urlencode(given)}", data, method=method)
    try:
        with urlopen(request) as response:
            return json.loads(response.read() or "null")
    except HTTPError as error:
        raise SystemExit(json.load(error)["detail"]) from None
    except URLError as error:
        raise SystemExit(f"No answer from {args.url} ({error.reason}). Is it running?") from None


def every(path):
    page = {"next": ""}
    while page["next"] is not None:
        page = call("GET", path, limit=10_000, cursor=page["next"])
        yield from page["items"]


def prepare(corpus):
    """Upload the file, take its labels back, and hold out a test set. Returns both."""
    columns = {"text_column": args.text_column, "label_column": args.label_column}
    call("POST", f"{corpus}/documents", args.file.read(), **columns)
    documents = list(every(f"{corpus}/documents"))
    labelled = [document for document in documents if document["label"]]
    if len(labelled) < 5:
        raise SystemExit("The file has fewer than five labels. Is --label-column needed?")
    answers = {document["id"]: document["label"] for document in labelled}
    call("POST", f"{corpus}/labels/delete", {"ids": list(answers)})

    test = random.Random(0).sample(labelled, min(len(labelled) // 5, 10_000))
    unlabelled = [document for document in documents if not document["label"]]
    held_out = [{"id": d["id"], "text": d["text"], "selectable": False} for d in test + unlabelled]
    call("POST", f"{corpus}/documents", {"documents": held_out})
    return answers, [document["id"] for document in test]


def accuracy(name, answers, test, propagate):
    items = call("POST", "/predict", {"ids": test}, corpus=name, propagate=propagate)["items"]
    return sum(item["label"] == answers[item["id"]] for item in items) / len(items)


def loop(name):
    answers, test = prepare(f"/corpora/{name}")
    labelled = 0
    print("labels  accuracy  propagated  chosen by")
    for _ in range(args.rounds):
        batch = call("GET", "/select", corpus=name, strategy=args.strategy, n=args.n)
        if not batch["items"]:
            break
        labels = [{"id": item["id"], "label": answers[item["id"]]} for item in batch["items"]]
        labelled += call("POST", f"/corpora/{name}/labels", {"labels": labels})["accepted"]
        plain, propagated = (accuracy(name, answers, test, flag) for flag in (False, True))
        print(f"{labelled:6}  {plain:8.1%}  {propagated:10.1%}  {batch['strategy']}")


name = call("POST", "/corpora", {"name": f"loop-{uuid.uuid4().hex[:8]}"})["name"]
try:
    loop(name)
finally:
    call("DELETE", f"/corpora/{name}")
