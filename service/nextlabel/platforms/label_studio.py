"""Label Studio Community. docs/how-to/label-studio.md says how its queue is steered."""

import json
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from nextlabel.errors import CannotStart, listed, quoted
from nextlabel.formats import labelling_config
from nextlabel.platforms.corpus import Row
from nextlabel.platforms.http import Api, Refused
from nextlabel.platforms.platform import Annotation, Entry, PlatformTask, Project, Tasks

log = logging.getLogger(__name__)

VERSION = "nextlabel"  # of our predictions, whose scores are places in the queue
_STEP = 1e-7  # between those scores, which may not pass 1
_PAGE = 500
_EVERYONE = ""
_FIELDS = (  # of a task, and of its annotations
    "id,data,meta,annotations,predictions,updated_at,result,completed_by,was_cancelled,lead_time"
)
_ADVICE = {
    400: "Does the labelling config show a field that a document's `meta` has in another form?",
    401: "Give --token a personal access token from Account & Settings. A legacy token works only "
    "if the organisation's API Tokens Settings allow it.",
    403: "The token's user must belong to the project's organisation.",
    404: "--project is the number in the project's address, as in /projects/3.",
}


class LabelStudio:
    name = "label-studio"

    def __init__(self, url: str, number: int, token: str, control: str | None = None) -> None:
        self.number = number
        self._path = f"/api/projects/{number}"
        self._token = token.strip()
        self._wanted = control
        self._api = Api("Label Studio", url, "--url", _ADVICE)
        self._login = Api("Label Studio", url, "--url", _ADVICE)
        self._api.authorise("Token", self._token)
        self._users: dict[int, str] = {}
        self._tasks: dict[int, Row] = {}
        self._since: str | None = None
        self._is_order_checked = False

    def project(self) -> Project:
        found = self._call("GET", f"{self._path}/")
        controls = labelling_config.controls(found["label_config"])
        fitting = [control for control in controls if self._wanted in (None, control.name)]
        if len(fitting) != 1:
            names = listed(control.name for control in controls)
            raise CannotStart(f"Say with --control which of the choices {names} is to be learnt.")
        self._control = fitting[0]
        self._settings = found
        choices, multiple = self._control.choices, self._control.multiple
        return Project(found["title"], found["created_at"], choices, multiple, [_EVERYONE])

    def tasks(self, *, afresh: bool) -> Tasks:
        """A change shows in a task's `updated_at`, and a deletion only in the totals."""
        if not afresh:
            totals = self._totals()
            self._tasks |= {task["id"]: task for task in self._read(self._since)}
            every = (each for task in self._tasks.values() for each in task["annotations"])
            known = len(self._tasks), sum(not each["was_cancelled"] for each in every)
            # Read everything again if the totals differ, unless they moved meanwhile.
            afresh = known != totals and totals == self._totals()
        if afresh:
            self._tasks = {task["id"]: task for task in self._read(None)}
        self._since = max((task["updated_at"] for task in self._tasks.values()), default=None)
        self._is_in_place = any(_mark(task) is None for task in self._tasks.values())
        if afresh and any(map(_scores, self._tasks.values())):
            self._steer()
        return {number: self._task(task) for number, task in self._tasks.items()}

    def enqueue(self, corpus: str, entries: Sequence[Entry]) -> set[str]:
        last = max((score for task in self._tasks.values() for score in _scores(task)), default=0)
        blanks = dict.fromkeys(labelling_config.fields(self._settings["label_config"]), "")
        new, ranked = [], []
        for place, entry in enumerate(entries, 1):
            result = self._control.result(entry.suggestion)
            item = entry.item
            prediction = {"model_version": VERSION, "score": last + place * _STEP, "result": result}
            if entry.task is None:
                data = blanks | item["meta"]
                data |= {self._control.field: item["text"], "doc_id": item["id"]}
                meta = {"nextlabel": corpus, "purpose": item["purpose"]}
                predictions = [prediction] if result or self._is_in_place else []
                new.append({"data": data, "meta": meta, "predictions": predictions})
            else:
                ranked.append(prediction | {"task": entry.task})
        refused = self._import(new) if new else set()
        if len(refused) == len(entries) > 1:
            raise CannotStart(f"Label Studio took none of {len(entries)} documents. {_ADVICE[400]}")
        if ranked:
            self._call("POST", f"{self._path}/import/predictions", ranked)
            # A prediction does not count as a change of its task.
            numbers = [entry.task for entry in entries if entry.task is not None]
            self._tasks |= {task["id"]: task for task in self._page(selectedItems=_only(numbers))}
        self._steer()
        if ranked and not self._is_order_checked:
            self._check_order()
        return refused

    def _import(self, tasks: list[Row]) -> set[str]:
        """One bad task fails a whole import, and must not hold up the rest."""
        try:
            self._call("POST", f"{self._path}/import", tasks)
        except Refused as refusal:
            if refusal.status != 400:
                raise
            if len(tasks) > 1:
                return {id_ for task in tasks for id_ in self._import([task])}
            log.warning("Left out %s. %s", quoted(tasks[0]["data"]["doc_id"]), refusal)
            return {tasks[0]["data"]["doc_id"]}
        return set()

    def _steer(self) -> None:
        """Make the project serve tasks as they came or, if it has its own, by our scores."""
        wanted = {"sampling": "Sequential sampling"}
        if self._is_in_place:
            wanted = {"sampling": "Uncertainty sampling", "model_version": VERSION}
        if wanted.items() <= self._settings.items():
            return
        self._call("PATCH", f"{self._path}/", wanted)
        self._settings = self._call("GET", f"{self._path}/")
        if not wanted.items() <= self._settings.items():
            raise _unsteerable()
        log.info("Set the project to %s.", wanted["sampling"].lower())

    def _check_order(self) -> None:
        """Every failure of ranking is silent, so ask for a task as an annotator would.

        Only once: it reserves that task for the token's user.
        """
        try:
            served = self._call("GET", f"{self._path}/next")
        except Refused:  # nothing is left for that user
            return
        if any(_scores(self._tasks.get(served["id"], {}))):
            log.info("Checked: Label Studio serves the ranked tasks first.")
        elif "Active learning" in served["queue"] or "Sequence" in served["queue"]:
            raise _unsteerable()
        else:
            log.warning("The order is not checked: the token's user has another task in hand.")
        self._is_order_checked = True

    def _task(self, task: Row) -> PlatformTask:
        text, document = (task["data"].get(key) for key in (self._control.field, "doc_id"))
        annotations = sorted(task["annotations"], key=lambda each: each["updated_at"])
        is_queued = not self._is_in_place or any(_scores(task))
        return PlatformTask(
            text=None if text is None else str(text),
            document=None if document is None else str(document),
            corpus=_mark(task),
            annotations=list(map(self._annotation, annotations)),
            is_open=not annotations,
            lanes=[_EVERYONE] if is_queued else [],
        )

    def _annotation(self, found: Row) -> Annotation:
        """A skip can carry the label that was filled in beforehand."""
        results = found["result"] or ()
        own = (each for each in results if each.get("from_name") == self._control.name)
        choices = [choice for each in own for choice in each.get("value", {}).get("choices", ())]
        if (user := found["completed_by"]) not in self._users:
            self._users |= {each["id"]: each["email"] for each in self._call("GET", "/api/users/")}
        who = self._users.setdefault(user, f"user-{user}")
        seconds = found["lead_time"]
        seconds = seconds if seconds and 0 < seconds < 10**9 else None
        return Annotation(who, None if found["was_cancelled"] else choices, seconds)

    def _totals(self) -> tuple[int, int]:
        found = self._call("GET", "/api/tasks/", project=self.number, page_size=1, include="id")
        return found["total"], found["total_annotations"]

    def _read(self, since: str | None) -> Iterator[Row]:
        """Paged by id: with page numbers, a deletion meanwhile would hide another task."""
        last = 0
        newer = [_greater("updated_at", "Datetime", since)] if since else []
        while True:
            conditions = {"conjunction": "and", "items": [_greater("id", "Number", last), *newer]}
            yield from (page := self._page(filters=conditions))
            if len(page) < _PAGE:
                return
            last = page[-1]["id"]

    def _page(self, **query: Any) -> list[Row]:
        found: list[Row] = self._call(
            "GET",
            "/api/tasks/",
            project=self.number,
            page_size=_PAGE,
            fields="all",
            include=_FIELDS,
            resolve_uri=False,
            query=json.dumps(query | {"ordering": ["tasks:id"]}),
        )["tasks"]
        return found

    def _call(self, method: str, path: str, body: object = None, **params: Any) -> Any:
        """A personal access token is a JWT, to be exchanged for one that lasts five minutes."""
        try:
            return self._api.call(method, path, body, **params)
        except Refused as refusal:
            if refusal.status != 401 or self._token.count(".") != 2:
                raise
        fresh = self._login.call("POST", "/api/token/refresh/", {"refresh": self._token})
        self._api.authorise("Bearer", fresh["access"])
        return self._api.call(method, path, body, **params)


def _mark(task: Row) -> str | None:
    corpus: str | None = (task["meta"] or {}).get("nextlabel")
    return corpus


def _scores(task: Row) -> list[float]:
    return [p["score"] for p in task.get("predictions", ()) if p["model_version"] == VERSION]


def _greater(column: str, kind: str, value: object) -> Row:
    return {"filter": f"filter:tasks:{column}", "operator": "greater", "type": kind, "value": value}


def _only(numbers: list[int]) -> Row:
    return {"all": False, "included": numbers}


def _unsteerable() -> CannotStart:
    return CannotStart(
        "This Label Studio does not serve the project's own tasks in the order asked for. Put the "
        "texts in a corpus, and connect that to an empty project."
    )
