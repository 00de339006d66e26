"""Passing a project's own pre-annotations on to the corpus, as a teacher's answers."""

import logging
from collections.abc import Iterable

from nextlabel.errors import CannotStart, listed, quoted
from nextlabel.platforms.classes import Classes
from nextlabel.platforms.corpus import CorpusClient, Row
from nextlabel.platforms.left_out import MISFIT, warn_left_out
from nextlabel.platforms.platform import PlatformTask, PreAnnotation, Project, Tasks

log = logging.getLogger(__name__)

_LEFT_OUT = "Documents with a pre-annotation that is left out"


class PreAnnotations:
    """Of one model. A mixture of models could not be trusted as one teacher."""

    def __init__(self, teacher: str, model: str | None) -> None:
        self._teacher = teacher
        self._model = model
        self._seen: dict[str, Row | None] = {}  # each document's answer, or None if it has a misfit

    def statement(self, project: Project, tasks: Tasks) -> str:
        """Raises `CannotStart` if it is not clear which model is meant."""
        models = _models(tasks.values())
        self._model = self._model or _evident(project, models)
        if models and self._model not in models:
            raise CannotStart(
                f"Say with --model-version whose pre-annotations are meant: {listed(models)}."
            )
        teacher = quoted(self._teacher)
        if not models or self._model is None:
            return f"The project has no pre-annotations yet for the teacher {teacher}."
        count = sum(self._model in task.pre_annotations for task in tasks.values())
        return f"Pre-annotations by {quoted(self._model)}, for the teacher {teacher}: {count:,}."

    def forget(self) -> None:
        """For a corpus that is newly joined."""
        self._seen = {}

    def reflect(
        self,
        project: Project,
        tasks: list[tuple[str, PlatformTask]],
        classes: Classes,
        corpus: CorpusClient,
    ) -> None:
        """Post those that are new or have changed. `tasks` are by document."""
        self._model = self._model or _evident(project, _models(task for _, task in tasks))
        if self._model is None:
            return
        answers = {
            document: _answer(task.pre_annotations[self._model], classes, corpus)
            for document, task in tasks
            if self._model in task.pre_annotations
        }
        news = {id_: each for id_, each in answers.items() if self._seen.get(id_, {}) != each}
        rows = [{"id": id_} | answer for id_, answer in news.items() if answer]
        refused = corpus.add_answers(self._teacher, rows)
        self._seen |= news
        if len(rows) > len(refused):
            log.info("Answers of the teacher %s: %d.", self._teacher, len(rows) - len(refused))
        warn_left_out(_LEFT_OUT, {id_: MISFIT for id_, answer in news.items() if not answer})
        warn_left_out(_LEFT_OUT, {rows[at]["id"]: why for at, why in refused.items()})


def _models(tasks: Iterable[PlatformTask]) -> list[str]:
    return sorted({model for task in tasks for model in task.pre_annotations})


def _evident(project: Project, models: list[str]) -> str | None:
    if len(models) == 1:
        return models[0]
    return project.shown_model if project.shown_model in models else None


def _answer(found: PreAnnotation, classes: Classes, corpus: CorpusClient) -> Row | None:
    chosen = {classes.get(choice, "") for choice in found.choices}
    # With an annotator's key, a choice becomes a class only with its first label.
    if not chosen <= set(corpus.classes) or (len(chosen) > 1 and not corpus.multiple):
        return None
    answer: Row = {"labels": sorted(chosen)} if corpus.multiple else {"label": chosen.pop()}
    return answer if found.confidence is None else answer | {"confidence": found.confidence}
