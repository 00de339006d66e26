"""A corpus, as a client of the service sees it."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

from nextlabel.errors import CannotStart, listed, quoted
from nextlabel.learning.text.words import canonical
from nextlabel.platforms.http import Api, Refused
from nextlabel.platforms.platform import Project

log = logging.getLogger(__name__)

Row = dict[str, Any]

_CHUNK = 5000
_ADVICE = {
    401: "Give --key a key from `nextlabel keys create`.",
    403: "A bridge needs an annotator's key, and an admin's to add documents or classes.",
}


def service(url: str, key: str | None) -> Api:
    api = Api("nextlabel", url, "--service", _ADVICE)
    if key:
        api.authorise("Bearer", key.strip())
    return api


def only_corpus(api: Api) -> str:
    names = [each["name"] for each in api.call("GET", "/corpora", limit=1000)["items"]]
    match [name for name in names if name != "example"] or names:
        case [only]:
            return str(only)
        case []:
            raise CannotStart(
                "There is nothing to label: the project has no tasks, and nextlabel has no corpus. "
                "Add your texts to either."
            )
    raise CannotStart(f"Say with --corpus which of {listed(names)} is to be labelled.")


class CorpusClient:
    def __init__(self, api: Api, name: str, project: Project, *, may_create: bool) -> None:
        self.name = name
        self._api = api
        self._path = f"/corpora/{name}"
        self.multiple = project.multiple
        found = self._find(project, may_create=may_create)
        self.mark = f"{name} {found['created']}"  # which a later corpus of this name will not have
        self.classes = self._match(project, found)

    def _find(self, project: Project, *, may_create: bool) -> Row:
        try:
            found: Row = self._api.call("GET", self._path)
        except Refused as refusal:
            if refusal.status != 404 or not may_create:
                raise
            wanted = {"name": self.name, "multi_label": project.multiple}
            found = self._api.call("POST", "/corpora", wanted)
            log.info("Registered the corpus %s.", self.name)
        if found["multi_label"] != project.multiple:
            choices = "several choices" if project.multiple else "one choice"
            verb = "is not" if project.multiple else "is"
            raise CannotStart(
                f"The project takes {choices}, and the corpus {quoted(self.name)} {verb} "
                "multi-label. Change the project's setting, or name another --corpus."
            )
        return found

    def _match(self, project: Project, found: Row) -> dict[str, str]:
        """The class of each of the project's choices. Any that the corpus lacks is added."""
        known = found["aliases"] | {canonical(name): name for name in found["classes"]}
        classes = {
            stored: known.get(canonical(shown)) or known.get(canonical(stored)) or shown.strip()
            for stored, shown in project.choices.items()
        }
        new = [name for name in dict.fromkeys(classes.values()) if canonical(name) not in known]
        if new:
            self._api.call("PATCH", self._path, {"classes": [*found["classes"], *new]})
            log.info("Added the classes %s.", listed(new))
        return classes

    def every(self, kind: str) -> Iterator[Row]:
        page: Row = {"next": ""}
        while page["next"] is not None:
            page = self._api.call("GET", f"{self._path}/{kind}", limit=_CHUNK, cursor=page["next"])
            yield from page["items"]

    def add(self, kind: str, rows: Sequence[Row]) -> set[str]:
        """Documents or labels. Returns the ids that are refused: one must not hold up the rest."""
        if len(rows) <= _CHUNK:
            try:
                if rows:
                    self._api.call("POST", f"{self._path}/{kind}", {kind: rows})
                return set()
            except Refused as refusal:
                if refusal.status not in (409, 413, 422):
                    raise
                if len(rows) == 1:
                    log.warning("Left out %s. %s", quoted(rows[0]["id"]), refusal)
                    return {rows[0]["id"]}
        half = len(rows) // 2
        return self.add(kind, rows[:half]) | self.add(kind, rows[half:])

    def retract(self, annotator: str, ids: Sequence[str]) -> None:
        body = {"ids": ids, "annotator": annotator, "final": False}
        self._api.call("POST", f"{self._path}/labels/delete", body)

    def lease(self, **query: Any) -> Row:
        reply: Row = self._api.call("POST", "/select", corpus=self.name, top_up=True, **query)
        return reply
