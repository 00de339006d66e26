"""Which corpus a project is to join, what that will change, and whether it looks like a mistake.

Nothing here writes to either side.
"""

from difflib import get_close_matches
from itertools import islice
from shlex import quote

from nextlabel.errors import CannotStart, listed, quoted
from nextlabel.http import Api
from nextlabel.learning.text.words import canonical
from nextlabel.platforms import classes
from nextlabel.platforms.corpus import NEEDS_ADMIN, CorpusClient, name_in, names
from nextlabel.platforms.note import Note
from nextlabel.platforms.options import Options
from nextlabel.platforms.platform import Project, Tasks
from nextlabel.platforms.task_documents import TaskDocuments

_LEAST_SHARED = 0.1  # of the smaller of two sets of texts, for them to be taken as related
_SAMPLE = 200  # documents by which another corpus is judged


def joined_corpora(service: Api, project: Project, tasks: Tasks) -> list[str]:
    """The marks of those that the project has been joined to, the likeliest first."""
    if project.note:
        return [project.note.corpus]
    # Earlier releases wrote no note, and a note can be deleted.
    marks = [task.corpus for task in tasks.values() if task.corpus]
    if any(task.annotations for task in tasks.values()):
        for name in sorted(names(service), key=lambda name: name != project.name):
            corpus = CorpusClient(service, name)
            if any(label["source"] == project.source for label in corpus.every("labels")):
                marks.append(corpus.mark)
    return list(dict.fromkeys(marks))


class Pairing:
    def __init__(self, service: Api, project: Project, tasks: Tasks, options: Options) -> None:
        self._service = service
        self._project = project
        self._tasks = tasks
        self._options = options
        self._joined = joined_corpora(service, project, tasks)
        self.corpus = CorpusClient(service, options.corpus or self._evident_corpus())
        self._is_joined = self.corpus.mark in self._joined
        note = project.note
        is_same_name = note and name_in(note.corpus) == self.corpus.name
        self._class_map = (note.map if note and is_same_name else {}) | self._given_map()
        self._check_corpus()
        self._classes = classes.match(project, self.corpus, self._class_map)
        self._new_classes = classes.missing(self._classes, self.corpus)
        self.documents = TaskDocuments(project, self.corpus)
        self.documents.match(tasks)

    def note(self, *, registered: bool) -> Note:
        if self._project.note and self._is_joined:
            old = self._project.note
            return Note(old.corpus, old.had_classes, old.registered, self._class_map)
        return Note(self.corpus.mark, len(self.corpus.classes), registered, self._class_map)

    def statement(self) -> list[str]:
        """What is joined, and what will change in the corpus."""
        corpus = self.corpus
        annotations = sum(len(task.annotations) for task in self._tasks.values())
        size = f"Documents: {corpus.size:,}. Classes: {listed(corpus.classes)}."
        lines = [
            f"Project {self._project}. Tasks: {len(self._tasks):,}. Annotations: {annotations:,}.",
            f"Corpus {quoted(corpus.name)}. {size if corpus.exists else 'It will be registered.'}",
        ]
        if self.documents.ids:
            lines.append(f"Tasks that the corpus has already: {len(self.documents.ids):,}.")
        if self.documents.missing:
            lines.append(_adding("Tasks", f"{len(self.documents.missing):,}", corpus.is_admin))
        if self._new_classes:
            may_add = corpus.is_admin or corpus.has_open_classes
            lines.append(_adding("Classes", listed(self._new_classes), may_add))
        for stored, name in self._classes.items():
            if canonical(shown := self._project.choices[stored]) != canonical(name):
                lines.append(f"The choice {quoted(shown)} is the class {quoted(name)}.")
        if wanted := self._options.wanted:
            lines.append("Only documents that pass the filter will be queued.")
            if not self.documents.missing:  # or else its fields may come with those tasks
                lines.append(f"Documents that pass it: {corpus.count(wanted):,}.")
        lines.append("The corpus's labels will follow the project's annotations.")
        if not (self._project.note and self._is_joined):
            lines.append("A line that names the corpus will be put in the project's description.")
        return lines

    def check(self) -> None:
        """Refuse what looks like a mistake, unless a flag has overruled that."""
        if not self._options.force and (doubt := self._doubt_of_corpus()):
            raise CannotStart(f"{doubt} If this is what you mean, add --force.")
        if not self._options.add_classes and (doubt := self._doubt_of_classes()):
            raise CannotStart(f"{doubt} To add them as new classes instead, use --add-classes.")

    def _evident_corpus(self) -> str:
        if self._joined:
            return name_in(self._joined[0])
        if self._tasks:
            return self._project.name
        every = names(self._service)
        match [name for name in every if name != "example"] or every:
            case [only]:
                return only
            case []:
                raise CannotStart(
                    "There is nothing to label: the project has no tasks, and nextlabel has no "
                    "corpus. Add your texts to either."
                )
        raise CannotStart(f"Say with --corpus which of {listed(every)} is to be labelled.")

    def _given_map(self) -> dict[str, str]:
        """Each choice as annotators see it, so that it replaces its entry in the note."""
        choices = self._project.choices
        shown = {canonical(name): choices[key] for key in choices for name in (key, choices[key])}
        given = self._options.class_map
        if unknown := [choice for choice in given if canonical(choice) not in shown]:
            raise CannotStart(
                f"--map: The project has no choice {listed(unknown)}. Its choices are "
                f"{listed(choices.values())}. Write the choice first, as in CHOICE=CLASS."
            )
        return {shown[canonical(choice)]: name for choice, name in given.items()}

    def _check_corpus(self) -> None:
        if self.corpus.exists:
            check_kind(self._project, self.corpus)
        elif not self._tasks:
            raise CannotStart(
                f"There is no corpus {quoted(self.corpus.name)}, and the project has no tasks to "
                f"make it from. The corpora are {listed(names(self._service))}."
            )

    def _doubt_of_corpus(self) -> str | None:
        project, name = self._project, quoted(self.corpus.name)
        joined = list(dict.fromkeys(map(name_in, self._joined)))
        if self._is_joined:
            return None
        if joined and self.corpus.name not in joined:
            return (
                f"The project {project} is joined to the corpus {listed(joined)}, and its labels "
                f"would go to {name}. Check --project and --corpus."
            )
        if self.corpus.exists:
            if _are_related(len(self.documents.ids), len(self._tasks), self.corpus.size):
                return None
            return (
                f"The project {project} and the corpus {name} look unrelated: the corpus has "
                f"{len(self.documents.ids):,} of the project's {len(self._tasks):,} texts, and "
                "would get the rest. Check --project and --corpus."
            )
        if joined:
            return (
                f"The project {project} is joined to the corpus {name}, which this service does "
                "not have. It would be made anew. Check --service."
            )
        if self._options.corpus and (meant := self._lookalikes()):
            return f"There is no corpus {name}, so it would be made. Did you mean {listed(meant)}?"
        return None

    def _lookalikes(self) -> list[str]:
        """Corpora that have nearly this name, or else the project's texts."""
        every = names(self._service)
        texts = {canonical(task.text) for task in self._tasks.values() if task.text}

        def has_the_texts(name: str) -> bool:
            documents = CorpusClient(self._service, name).every("documents", _SAMPLE)
            sample = {canonical(each["text"]) for each in islice(documents, _SAMPLE)}
            return bool(sample) and _are_related(len(sample & texts), len(sample), len(texts))

        close = get_close_matches(self.corpus.name, every, cutoff=0.8)
        return close or list(filter(has_the_texts, every))

    def _doubt_of_classes(self) -> str | None:
        """Choices with no class, beside classes with no choice, may be the same by other names."""
        corpus = self.corpus
        targets = set(map(canonical, self._options.class_map.values()))
        unknown = [name for name in self._new_classes if canonical(name) in targets]
        if unknown and corpus.classes:
            return (
                f"--map: The corpus {quoted(corpus.name)} lacks the classes {listed(unknown)}. It "
                f"has {listed(corpus.classes)}."
            )
        unoffered = [name for name in corpus.classes if name not in self._classes.values()]
        if self._is_joined or not (self._new_classes and unoffered):
            return None
        example = quote(f"{self._new_classes[0]}=CLASS")
        return (
            f"The project {self._project} has the choices {listed(self._new_classes)}, where the "
            f"corpus {quoted(corpus.name)} has the classes {listed(unoffered)}. Say which class "
            f"each choice is, as in --map {example}."
        )


def check_kind(project: Project, corpus: CorpusClient) -> None:
    if corpus.multiple != project.multiple:
        choices = "several choices" if project.multiple else "one choice"
        verb = "is not" if project.multiple else "is"
        raise CannotStart(
            f"The project takes {choices}, and the corpus {quoted(corpus.name)} {verb} "
            "multi-label. Change the project's setting, or name another --corpus."
        )


def _adding(kind: str, which: str, is_allowed: bool) -> str:
    if is_allowed:
        return f"{kind} that will be added to the corpus: {which}."
    return f"{kind} that cannot be added to the corpus: {which}. {NEEDS_ADMIN}"


def _are_related(shared: int, one: int, other: int) -> bool:
    """Whether sets of texts of these sizes share enough. An empty one goes with any."""
    return shared >= _LEAST_SHARED * min(one, other)
