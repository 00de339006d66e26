"""Calls every operation through openapi-python-client. Arguments: the URL and an admin's key."""

import json
import sys
from pathlib import Path

from nextlabel_client import AuthenticatedClient, models
from nextlabel_client.api.corpora import (
    build_corpus,
    create_corpus,
    delete_corpus,
    end_round,
    get_corpus,
    list_corpora,
    update_corpus,
)
from nextlabel_client.api.documents import (
    add_documents,
    delete_documents,
    list_documents,
    update_documents,
)
from nextlabel_client.api.health import check_health, check_readiness
from nextlabel_client.api.label_studio import list_backend_versions, prefill_tasks, set_up_backend
from nextlabel_client.api.label_studio_signals import acknowledge_webhook, check_backend
from nextlabel_client.api.labels import add_labels, delete_labels, list_labels
from nextlabel_client.api.metrics import get_metrics
from nextlabel_client.api.predict import list_predictions, predict
from nextlabel_client.api.results import export_documents, export_model, get_progress
from nextlabel_client.api.select import lease_documents, select_documents
from nextlabel_client.api.strategies import list_strategies
from nextlabel_client.api.stream import select_from_stream
from nextlabel_client.api.teachers import (
    add_answers,
    convert_annotator,
    delete_teacher,
    list_answers,
    list_teachers,
)
from nextlabel_client.api.team import (
    delete_leases,
    lease_reviews,
    list_annotators,
    list_leases,
    review_labels,
)
from nextlabel_client.api.word_queries import select_words
from nextlabel_client.api.words import add_words, delete_words, list_words
from nextlabel_client.types import File

CORPUS = "kettles"
LABEL_CONFIG = """<View><Text name="text" value="$text"/><Choices name="label" toName="text">
<Choice value="positive"/><Choice value="negative"/></Choices></View>"""

url, key = sys.argv[1:]
client = AuthenticatedClient(url, key, raise_on_unexpected_status=True)
report = {}


def call(operation, *path, **options):
    """A generated function returns a refusal, where this raises it."""
    reply = operation.sync_detailed(*path, client=client, **options).parsed
    if isinstance(reply, models.Problem):
        raise RuntimeError(reply.detail)
    return reply


def file(name):
    return File(Path(name).read_bytes(), file_name=name)


# Register a corpus, and upload files to it.
call(create_corpus, body=models.NewCorpus(name=CORPUS, classes=["positive", "negative"]))
call(update_corpus, CORPUS, body=models.CorpusChange(settings=models.Settings(c=0.5)))
report["uploaded"] = [
    call(add_documents, CORPUS, body=file("documents.csv"), text_column=["review"]).added,
    call(add_labels, CORPUS, body=file("labels.csv")).accepted,
    call(add_answers, CORPUS, "rules", body=file("answers.csv")).accepted,
]
call(build_corpus, CORPUS)
call(list_corpora)

# Add, change, find and delete documents.
document = models.NewDocument(id="r9", text="It came on a Tuesday.")
call(add_documents, CORPUS, body=models.NewDocuments([document]))
change = models.DocumentChange(id="r9", selectable=False)
call(update_documents, CORPUS, body=models.DocumentChanges([change]))
found = call(list_documents, CORPUS, id=["r1", "r7"])
report["found"] = [item.text for item in found.items]
call(delete_documents, CORPUS, body=models.Ids(["r9"]))

# Choose documents, and label them.
call(list_strategies)
batch = call(select_documents, corpus=CORPUS, where=["channel=chat", "stars>=4"])
report["selected"] = [item.id for item in batch.items]
call(lease_documents, corpus=CORPUS, annotator="annotator-1", n=2)
report["leased"] = len(call(list_leases, CORPUS).items)
call(delete_leases, CORPUS, body=models.Release(annotator="annotator-1"))
labels = [
    models.NewLabel(id="r5", label="negative", annotator="annotator-1", comment="Mixed."),
    models.NewLabel(id="r5", label="positive", annotator="annotator-2"),
    models.NewLabel(id="r6", label="positive", annotator="script"),
]
call(add_labels, CORPUS, body=models.NewLabels(labels))
report["comment"] = call(list_labels, CORPUS, annotator="annotator-1").items[0].comment
call(select_from_stream, corpus=CORPUS, body=models.Arrivals(texts=["It hums."]))

# Review the team's work.
call(list_annotators, CORPUS)
report["conflicts"] = call(review_labels, CORPUS).conflicts
call(lease_reviews, CORPUS, annotator="lead")
call(delete_labels, CORPUS, body=models.Retraction(ids=["r5"], annotator="annotator-2"))

# Label words.
call(select_words, corpus=CORPUS)
call(add_words, CORPUS, body=models.NewWords([models.NewWord("lovely", "positive")]))
call(list_words, CORPUS)
call(end_round, CORPUS)
call(delete_words, CORPUS, body=models.WordList(["lovely"]))

# Manage teachers.
call(convert_annotator, CORPUS, "rules", body=models.Conversion("script"))
report["answers"] = len(call(list_answers, CORPUS, "rules").items)
call(list_teachers, CORPUS)
call(delete_teacher, CORPUS, "rules")

# Predict, and download the results.
question = models.Question(texts=["Lovely and fast.", "It leaks."])
predictions = call(predict, corpus=CORPUS, body=question)
report["predicted"] = [item.label for item in predictions.items]
call(list_predictions, corpus=CORPUS, top_k=1)
report["advice"] = call(get_progress, CORPUS).stopping.advice
report["labelled"] = call(get_corpus, CORPUS).counts.labelled
for form in models.ExportDocumentsFormat.CSV, models.ExportDocumentsFormat.JSONL:
    export = call(export_documents, CORPUS, format_=form)
    Path(f"export.{form}").write_bytes(export.payload.read())
Path("model.npz").write_bytes(call(export_model, CORPUS).payload.read())

# These are for Label Studio, load balancers and Prometheus.
call(check_backend, CORPUS)
call(set_up_backend, CORPUS)
call(list_backend_versions, CORPUS)
task = models.Task(models.TaskData.from_dict({"text": "It leaks."}))
call(prefill_tasks, CORPUS, body=models.Tasks([task], LABEL_CONFIG))
call(acknowledge_webhook, CORPUS)
call(check_health)
call(check_readiness)
call(get_metrics)

# Delete the corpus, and read an error.
call(delete_corpus, CORPUS)
problem = get_corpus.sync(CORPUS, client=client)
report["error"] = problem.type_

print(json.dumps(report))
