"""doccano. An annotator sees only what is assigned to them, so each has a queue of their own."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nextlabel.errors import CannotStart
from nextlabel.platforms.corpus import Row
from nextlabel.platforms.http import Api, Refused
from nextlabel.platforms.platform import Annotation, Entry, PlatformTask, Project, Tasks

_PAGE = 1000
_MOST_WATCHED = 200
_LOGIN = "Check --username and --password."
_ADVICE = {
    401: _LOGIN,
    403: "Check that --project is the number in its address, and that the user is its admin.",
    404: "--project is the number in the project's address, as in /projects/3.",
}


class Doccano:
    name = "doccano"

    def __init__(self, url: str, number: int, username: str, password: str) -> None:
        self.number = number
        self._path = f"/v1/projects/{number}"
        self._api = Api("doccano", url, "--url", _ADVICE)
        self._login = Api("doccano", url, "--url", {400: _LOGIN})
        self._credentials = {"username": username, "password": password}
        self._tasks: Tasks = {}

    def project(self) -> Project:
        found = self._call("GET", "")
        if found["project_type"] != "DocumentClassification":
            raise CannotStart("The project must be of the type Text Classification.")
        if not found["collaborative_annotation"]:
            raise CannotStart(
                "doccano shows nobody the labels of others, unless the project has “Share "
                "annotations across all users”. Turn that on in its settings."
            )
        self._classes = {each["id"]: each["text"] for each in self._call("GET", "/category-types")}
        if not self._classes:
            raise CannotStart("The project has no labels. Create one for each class, under Labels.")
        members = self._call("GET", "/members")
        self._users = {member["user"]: member["username"] for member in members}
        annotators = [member for member in members if member["rolename"] == "annotator"] or members
        self._ids = {member["username"]: member["user"] for member in annotators}
        choices = {name: name for name in self._classes.values()}
        multiple = not found["single_class_classification"]
        return Project(found["name"], found["created_at"], choices, multiple, list(self._ids))

    def tasks(self, *, afresh: bool) -> Tasks:
        """doccano does not say what has changed. So look at the queues, and trust the counts."""
        if not afresh and (counts := self._counts()) != self._known():
            queued = [number for number, task in self._tasks.items() if task.is_open and task.lanes]
            if counts[0] == len(self._tasks) and len(queued) <= _MOST_WATCHED:
                for number in queued:
                    if given := self._annotations(number):
                        task = self._tasks[number]
                        self._tasks[number] = replace(task, annotations=given, is_open=False)
            # Read everything again if the counts still differ, unless they moved meanwhile.
            afresh = self._known() != counts and counts == self._counts()
        if afresh:
            self._tasks = self._read()
        return dict(self._tasks)

    def enqueue(self, corpus: str, entries: Sequence[Entry]) -> set[str]:
        for entry in entries:
            if (number := entry.task) is None:
                meta = entry.item["meta"] | {"doc_id": entry.item["id"], "nextlabel": corpus}
                text = entry.item["text"].replace("\0", "")  # which doccano refuses
                created = self._call("POST", "/examples", {"text": text, "meta": meta})
                number = created["id"]
                self._tasks[number] = _task(created, [])
            assignment = {"example": number, "assignee": self._ids[entry.lane]}
            self._call("POST", "/assignments", assignment)
            self._tasks[number] = replace(self._tasks[number], lanes=[entry.lane])
        return set()

    def _read(self) -> Tasks:
        """One list for each class shows which labels differ, so that few are fetched one by one."""
        examples = self._examples()
        classes = defaultdict(list)
        for name in sorted(self._classes.values()):
            for example in self._examples(confirmed=True, label=name):
                classes[example["id"]].append(name)

        def annotations(number: int) -> Sequence[Annotation]:
            known = self._tasks[number].annotations if number in self._tasks else []
            is_same = known and list(known[0].choices or ()) == classes[number]
            return known if is_same else self._annotations(number)

        return {
            e["id"]: _task(e, annotations(e["id"]) if e["is_confirmed"] else []) for e in examples
        }

    def _annotations(self, number: int) -> list[Annotation]:
        """Only a confirmed example counts, since auto-labels are saved as the annotator's own."""
        if not (states := self._call("GET", f"/examples/{number}/states")["results"]):
            return []
        labels = {each["label"] for each in self._call("GET", f"/examples/{number}/categories")}
        if not labels <= self._classes.keys():  # a class that has just been created
            self.project()
        user = states[0]["confirmed_by"]
        choices = sorted(map(self._classes.__getitem__, labels))
        who = self._users.get(user, f"user-{user}")
        return [Annotation(who, choices or None, None)]

    def _examples(self, **filters: Any) -> list[Row]:
        """If the count changes between pages, one example could be missed: so start again."""
        found: list[Row] = []
        count = None
        while count is None or len(found) < count:
            query = {"limit": _PAGE, "offset": len(found), "ordering": "created_at"}
            page = self._call("GET", "/examples", **query, **filters)
            found = found + page["results"] if count in (None, page["count"]) else []
            count = page["count"]
        return found

    def _counts(self) -> tuple[int, int]:
        every = self._call("GET", "/examples", limit=1)
        confirmed = self._call("GET", "/examples", limit=1, confirmed=True)
        return every["count"], confirmed["count"]

    def _known(self) -> tuple[int, int]:
        return len(self._tasks), sum(not task.is_open for task in self._tasks.values())

    def _call(self, method: str, path: str, body: object = None, **params: Any) -> Any:
        """A user has one token, which logging out of the browser revokes."""
        try:
            return self._api.call(method, self._path + path, body, **params)
        except Refused as refusal:
            if refusal.status not in (401, 403):
                raise
        token = self._login.call("POST", "/v1/auth/login/", self._credentials)["key"]
        self._api.authorise("Token", token)
        return self._api.call(method, self._path + path, body, **params)


def _task(example: Row, annotations: Sequence[Annotation]) -> PlatformTask:
    meta = example["meta"] if isinstance(example["meta"], dict) else {}
    return PlatformTask(
        text=example["text"],
        document=str(meta["doc_id"]) if "doc_id" in meta else None,
        corpus=meta.get("nextlabel"),
        annotations=annotations,
        is_open=not annotations,
        lanes=[assignment["assignee"] for assignment in example["assignments"]],
    )
