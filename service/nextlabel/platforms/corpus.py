"""A corpus, as a client of the service sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nextlabel.http import Api, Refused
from nextlabel.learning.text.words import canonical

Row = dict[str, Any]

NEEDS_ADMIN = "A bridge needs an annotator's key, and an admin's to add documents or classes."
BAD_CONTENT = 400, 409, 413, 422  # statuses that blame what was sent

_CHUNK = 5000
_ADVICE = {401: "Give --key a key from `nextlabel keys create`.", 403: NEEDS_ADMIN}


def service(url: str, key: str | None) -> Api:
    api = Api("nextlabel", url, "--service", _ADVICE)
    if key:
        api.authorise("Bearer", key.strip())
    return api


def names(api: Api) -> list[str]:
    """Of the corpora that the key can see."""
    return [each["name"] for each in _pages(api, "/corpora", 1000)]


def name_in(mark: str) -> str:
    return mark.partition(" ")[0]


@dataclass(frozen=True)
class Filter:
    """The service's parameters for which documents to work on."""

    where: Sequence[str] = ()
    q: str | None = None

    def __bool__(self) -> bool:
        return bool(self.where or self.q)


class CorpusClient:
    """One that does not exist reads as empty."""

    def __init__(self, api: Api, name: str) -> None:
        self.name = name
        self._api = api
        self._path = f"/corpora/{name}"
        self.refresh()

    def refresh(self) -> None:
        try:
            self._found: Row = self._api.call("GET", self._path)
        except Refused as refusal:
            if refusal.status != 404:
                raise
            self._found = {}

    @property
    def exists(self) -> bool:
        return bool(self._found)

    @property
    def mark(self) -> str:
        """A later corpus of this name will have another."""
        return f"{self.name} {self._found.get('created')}"

    @property
    def multiple(self) -> bool:
        return bool(self._found.get("multi_label"))

    @property
    def has_own_vectors(self) -> bool:
        return bool(self._found.get("dimensions"))

    @property
    def size(self) -> int:
        return int(self._found["counts"]["documents"]) if self.exists else 0

    @property
    def classes(self) -> list[str]:
        return list(self._found.get("classes", ()))

    @property
    def descriptions(self) -> dict[str, str]:
        return dict(self._found.get("descriptions", {}))

    @property
    def status(self) -> str:
        """`ready`, `building` or `failed`."""
        return str(self._found["status"])

    @property
    def has_open_classes(self) -> bool:
        """Whether a label adds its class."""
        return bool(self._found.get("open_classes"))

    @property
    def spellings(self) -> dict[str, str]:
        """The class that each name means, former names included, by its canonical form."""
        current = {canonical(name): name for name in self.classes}
        return dict(self._found.get("aliases", {})) | current

    @cached_property
    def is_admin(self) -> bool:
        """No route names a key's role, so ask for a change that changes nothing."""
        try:
            if self.exists:
                self._api.call("PATCH", self._path, {})
        except Refused as refusal:
            if refusal.status != 403:
                raise
            return False
        return True

    def every(self, kind: str, page_size: int = _CHUNK) -> Iterator[Row]:
        if self.exists:
            yield from _pages(self._api, f"{self._path}/{kind}", page_size)

    def count(self, wanted: Filter) -> int:
        """The documents that pass."""
        return sum(1 for _ in _pages(self._api, f"{self._path}/documents", _CHUNK, **vars(wanted)))

    def register(self, *, multiple: bool) -> None:
        self._found = self._api.call(
            "POST", "/corpora", {"name": self.name, "multi_label": multiple}
        )

    def set_classes(self, classes: Sequence[str]) -> None:
        was_open = self.has_open_classes
        self._found = self._api.call("PATCH", self._path, {"classes": classes})
        if was_open:  # listing the classes has stopped labels from adding more
            self._found = self._api.call("PATCH", self._path, {"classes": []})

    def add_documents(self, rows: Sequence[Row]) -> dict[int, str]:
        return self._add("documents", rows)

    def add_labels(self, rows: Sequence[Row]) -> dict[int, str]:
        return self._add("labels", rows, restore=True)  # the tool is the authority on its own

    def add_answers(self, teacher: str, rows: Sequence[Row]) -> dict[int, str]:
        return self._add(f"teachers/{teacher}/answers", rows)

    def _add(self, route: str, rows: Sequence[Row], **query: Any) -> dict[int, str]:
        """Returns the position of each row that is refused, and why. The rest are all stored."""
        kind = route.rpartition("/")[2]
        if len(rows) <= _CHUNK:
            try:
                if rows:
                    self._api.call("POST", f"{self._path}/{route}", {kind: rows}, **query)
                return {}
            except Refused as refusal:
                if refusal.status not in BAD_CONTENT:
                    raise
                if len(rows) == 1:
                    return {0: str(refusal)}
        half = len(rows) // 2
        first = self._add(route, rows[:half], **query)
        second = self._add(route, rows[half:], **query)
        return first | {half + position: reason for position, reason in second.items()}

    def retract(self, annotator: str, ids: Sequence[str], *, even_final: bool) -> None:
        self._delete("labels", ids, annotator=annotator, final=even_final)

    def delete_documents(self, ids: Sequence[str]) -> None:
        self._delete("documents", ids)

    def _delete(self, kind: str, ids: Sequence[str], **body: Any) -> None:
        for start in range(0, len(ids), _CHUNK):
            chunk = {"ids": ids[start : start + _CHUNK]}
            self._api.call("POST", f"{self._path}/{kind}/delete", chunk | body)

    def delete(self) -> None:
        self._api.call("DELETE", self._path)

    def count_answers(self, teacher: str) -> int | None:
        """None if there is no such teacher."""
        teachers = self._api.call("GET", f"{self._path}/teachers")["items"]
        return next((each["answers"] for each in teachers if each["name"] == teacher), None)

    def delete_teacher(self, teacher: str) -> None:
        self._api.call("DELETE", f"{self._path}/teachers/{teacher}")

    def unanswered(self, teacher: str, n: int, wanted: Filter) -> list[Row]:
        """The documents most worth putting to a teacher, best first."""
        reply = self._api.call(
            "GET", "/select", corpus=self.name, teacher=teacher, n=n, **vars(wanted)
        )
        return list(reply["items"])

    def lease(self, **query: Any) -> Row:
        reply: Row = self._api.call("POST", "/select", corpus=self.name, top_up=True, **query)
        return reply

    def release(self, annotator: str) -> None:
        self._api.call("POST", f"{self._path}/leases/delete", {"annotator": annotator})


def _pages(api: Api, path: str, page_size: int, **query: Any) -> Iterator[Row]:
    page: Row = {"next": ""}
    while page["next"] is not None:
        page = api.call("GET", path, limit=page_size, cursor=page["next"], **query)
        yield from page["items"]
