"""Keeping a project's queues filled with the documents that the service leases."""

import logging
from collections import Counter
from itertools import count

from nextlabel.platforms.classes import Classes
from nextlabel.platforms.corpus import CorpusClient, Row
from nextlabel.platforms.left_out import warn_left_out
from nextlabel.platforms.options import Options
from nextlabel.platforms.platform import Entry, Platform, PlatformTask, Project, Tasks
from nextlabel.platforms.task_documents import came_from

log = logging.getLogger(__name__)

_LEASE_SECONDS = 24 * 3600
_LARGEST_LEASE = 50_000
_LEFT_OUT = "Documents that the project has refused, and that are left out until a restart"


class Refiller:
    def __init__(self, platform: Platform, corpus: CorpusClient, options: Options) -> None:
        self._platform = platform
        self._corpus = corpus
        self._options = options
        self._seen: set[str] = set()  # documents that have had a task
        self._refused: dict[str, str] = {}  # documents that could not be queued, and why
        self._held: dict[str, int] = {}  # the last lease, with each document's count of annotations
        self._has_run_out = False
        self._is_paused = False

    def resume(self) -> None:
        self._is_paused = False
        warn_left_out(_LEFT_OUT, self._refused)

    def refill(self, project: Project, classes: Classes, tasks: Tasks, ids: dict[int, str]) -> None:
        """Fill the queues once any is down to half. `ids` gives each task's document.

        A skipped task does not count as waiting, since its skipper may be the only annotator.
        """
        numbers = {id_: number for number, id_ in sorted(ids.items())}
        by_document = {id_: tasks[number] for id_, number in numbers.items()}
        self._seen.update(numbers)
        queued = Counter(lane for t in by_document.values() if t.is_open for lane in t.lanes)
        size = self._options.queue
        if self._is_paused or all(queued[lane] > size // 2 for lane in project.lanes):
            return
        places = sorted((at, lane) for lane in project.lanes for at in range(queued[lane], size))
        items, strategy = self._choose(project, by_document, len(places))
        entries = [
            Entry(
                lane,
                numbers.get(item["id"]),
                item,
                self._suggestion(classes, item),
                # The audit measures the teacher, so its labels must not start from the teacher's.
                hides_pre_annotation=bool(self._options.teacher) and item["purpose"] == "audit",
            )
            for (_, lane), item in zip(places, items, strict=False)
        ]
        if entries:
            refused = self._platform.enqueue(self._corpus.mark, entries)
            self._refused |= refused
            warn_left_out(_LEFT_OUT, refused)
            if taken := len(entries) - len(refused):
                total = queued.total() + taken
                log.info("Queued %d, chosen by %s. Waiting now: %d.", taken, strategy, total)
            # A project that takes nothing must not use up the whole corpus.
            self._is_paused = len(refused) == len(entries) > 1
        elif not self._has_run_out:
            log.info("There is nothing more to queue for now.")
        self._has_run_out = not entries

    def _choose(
        self, project: Project, tasks: dict[str, PlatformTask], wanted: int
    ) -> tuple[list[Row], str]:
        """Documents to queue, and the strategy that ran."""

        def is_usable(id_: str) -> bool:
            if id_ in self._refused:
                return False
            if id_ in tasks:
                return tasks[id_].is_open and not tasks[id_].lanes
            return id_ not in self._seen  # a task that has been deleted is not brought back

        def answers(id_: str) -> int:
            return len(tasks[id_].annotations) if id_ in tasks else 0

        # The lease also has what is queued, and what is of no use, so that it is not offered again.
        kept = sum(answers(id_) == n and not is_usable(id_) for id_, n in self._held.items())
        n = wanted + kept
        for attempt in count():
            n = min(n, _LARGEST_LEASE)
            reply = self._lease(project, n)
            self._seen.update(item["id"] for item in reply["items"] if came_from(project, item))
            items = [item for item in reply["items"] if is_usable(item["id"])][:wanted]
            if len(items) == wanted or len(reply["items"]) < n or n == _LARGEST_LEASE:
                break
            n += (wanted - len(items)) * 2 ** max(0, attempt - 2)
        self._held = {item["id"]: answers(item["id"]) for item in reply["items"]}
        return items, reply["strategy"]

    def _lease(self, project: Project, n: int) -> Row:
        choice = {"strategy": self._options.strategy, "target": self._options.target}
        holder = {"annotator": project.name, "lease_seconds": _LEASE_SECONDS}
        return self._corpus.lease(n=n, **holder, **choice, **vars(self._options.wanted))

    def _suggestion(self, classes: Classes, item: Row) -> list[str]:
        if not self._options.suggest:
            return []
        names = item.get("suggested_labels") or [item.get("suggested_label")]
        stored = {name: choice for choice, name in reversed(classes.items())}
        return [stored[name] for name in names if name in stored]
