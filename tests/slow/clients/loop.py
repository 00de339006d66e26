"""The whole loop through openapi-python-client. Arguments: URL, key, labelled file."""

import json
import sys
from pathlib import Path

from nextlabel_client import AuthenticatedClient, models
from nextlabel_client.api.corpora import create_corpus, delete_corpus, end_round, get_corpus
from nextlabel_client.api.documents import add_documents, list_documents
from nextlabel_client.api.labels import add_labels, delete_labels
from nextlabel_client.api.predict import predict
from nextlabel_client.api.select import select_documents
from nextlabel_client.api.words import add_words

url, key, file = sys.argv[1:]
rows = [json.loads(line) for line in Path(file).read_text().splitlines()]
answers = {row["id"]: row["label"] for row in rows}
client = AuthenticatedClient(url, key, raise_on_unexpected_status=True)

create_corpus.sync(client=client, body=models.NewCorpus(name="c", classes=["positive", "negative"]))
documents = [models.NewDocument(id=row["id"], text=row["text"]) for row in rows]
added = add_documents.sync("c", client=client, body=models.NewDocuments(documents)).added
add_words.sync("c", client=client, body=models.NewWords([models.NewWord("lovely", "positive")]))
for _ in range(4):
    batch = select_documents.sync(client=client, corpus="c", n=15)
    labels = [models.NewLabel(id=item.id, label=answers[item.id]) for item in batch.items]
    add_labels.sync("c", client=client, body=models.NewLabels(labels))
    end_round.sync("c", client=client)
delete_labels.sync("c", client=client, body=models.Retraction([batch.items[0].id]))

question = models.Question(texts=["Great, I love it.", "Poor, a waste of money."])
report = {
    "added": added,
    "labelled": get_corpus.sync("c", client=client).counts.labelled,
    "listed": len(list_documents.sync("c", client=client, limit=7).items),
    "predicted": [item.label for item in predict.sync(client=client, body=question).items],
    "refused": select_documents.sync(client=client, corpus="none").status,
    "deleted": delete_corpus.sync_detailed("c", client=client).status_code,
}
print(json.dumps(report))
