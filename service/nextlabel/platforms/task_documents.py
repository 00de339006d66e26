"""Which document each task is. Tasks that the project has of its own are added to the corpus."""

import logging

from nextlabel.learning.text.words import canonical, text_digest
from nextlabel.platforms.corpus import CorpusClient
from nextlabel.platforms.http import Refused
from nextlabel.platforms.platform import Tasks

log = logging.getLogger(__name__)


class TaskDocuments:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._ids: dict[int, str | None] = {}  # None for a task that could not be added
        self.unplaced: set[str] = set()  # the ids that those would have

    def documents(self, corpus: CorpusClient, tasks: Tasks) -> dict[int, str]:
        new = {number: tasks[number] for number in sorted(tasks.keys() - self._ids.keys())}
        if own := {n: t for n, t in new.items() if t.corpus != corpus.mark or t.document is None}:
            self._add(corpus, own)
        self._ids = {number: task.document for number, task in new.items()} | self._ids
        return {number: id_ for number in tasks if (id_ := self._ids[number]) is not None}

    def _add(self, corpus: CorpusClient, tasks: Tasks) -> None:
        texts = {each["id"]: each["text"] for each in corpus.every("documents")}
        ids, missing = {}, {}
        for number, task in tasks.items():
            id_ = task.document or f"{self._prefix}-{number}"
            if task.text is None:
                self.unplaced.add(id_)
                continue
            # Tasks can share a `doc_id`, and a text can be edited. A label is about one text.
            if canonical(texts.get(id_, task.text)) != canonical(task.text):
                id_ = f"{self._prefix}-{number}-{text_digest(task.text) % 2**32:08x}"
            if id_ not in texts:
                texts[id_] = missing[id_] = task.text
            ids[number] = id_
        try:
            refused = corpus.add("documents", [{"id": i, "text": t} for i, t in missing.items()])
        except Refused as refusal:
            if refusal.status != 403:
                raise
            log.warning("%d tasks are left out, with their annotations. %s", len(missing), refusal)
            refused = set(missing)
        self._ids |= dict.fromkeys(tasks) | {n: i for n, i in ids.items() if i not in refused}
        log.info(
            "The project's own tasks: %d, of which %d are new to the corpus.",
            len(tasks),
            len(missing) - len(refused),
        )
