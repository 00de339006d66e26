"""The loop that both platforms share: read the project, bring labels back, refill its queue.

Each step starts from what the two sides hold, and never from what the last step meant to do. So a
bridge can be killed anywhere, and a request that failed may or may not have taken effect.
"""

import logging
import time
from collections import Counter
from dataclasses import dataclass
from itertools import count
from typing import NoReturn

from nextlabel.errors import Problem, quoted
from nextlabel.platforms.corpus import CorpusClient, Row, only_corpus
from nextlabel.platforms.http import Api, Down
from nextlabel.platforms.mirror import Mirror
from nextlabel.platforms.platform import Entry, Platform, Tasks
from nextlabel.platforms.task_documents import TaskDocuments

log = logging.getLogger(__name__)

_LEASE_SECONDS = 24 * 3600
_LARGEST_LEASE = 50_000
_SWEEP_PAUSE = 60  # the fewest seconds between sweeps, which read the whole project again
_SWEEP_SHARE = 0.05  # the most of its time that the bridge spends on them
_LONGEST_PAUSE = 30
# A push whose sender was killed, or gave up, can still land. It must be seen before the next.
_SETTLE = 8


@dataclass(frozen=True)
class Options:
    corpus: str | None = None
    queue: int = 20
    strategy: str = "auto"
    target: str | None = None
    suggest: bool = False
    allow_mass_retraction: bool = False


class Bridge:
    def __init__(self, platform: Platform, service: Api, options: Options) -> None:
        self._platform = platform
        self._service = service
        self._options = options
        self._name = f"{platform.name}-{platform.number}"  # as an annotator, and by default corpus
        self._corpus: CorpusClient | None = None
        self._next_sweep = 0.0
        self._seen: set[str] = set()  # documents that have had a task
        self._held: dict[str, int] = {}  # the last lease, with each document's count of annotations
        self._has_run_out = False

    def run(self, interval: float) -> NoReturn:
        """Only a mistake that shows in the first step ends it."""
        is_settled = False
        has_worked = False
        trouble = None
        pause = interval
        while True:
            try:
                if not is_settled:
                    self.step(refill=False)
                    time.sleep(_SETTLE)
                    is_settled = True
                self.step()
                if trouble:
                    log.info("Both sides answer again.")
                has_worked = True
                trouble = None
                pause = interval
            except Problem as problem:
                if not (has_worked or isinstance(problem, Down)):
                    raise
                if str(problem) != trouble:
                    log.warning("%s Trying again until it works.", problem)
                trouble = str(problem)
                pause = min(max(2 * pause, _SETTLE), _LONGEST_PAUSE)
            time.sleep(pause)

    def step(self, *, refill: bool = True) -> None:
        began = time.monotonic()
        # Until this step has ended well, the next is a sweep.
        next_sweep = self._next_sweep
        self._next_sweep = 0
        is_sweep = began >= next_sweep
        if is_sweep:
            self._project = self._platform.project()
        tasks = self._platform.tasks(afresh=is_sweep)
        corpus = self._connect(tasks) if is_sweep or not self._corpus else self._corpus
        documents = self._documents.documents(corpus, tasks)
        self._seen.update(documents.values())
        placed = [(document, tasks[number]) for number, document in documents.items()]
        self._mirror.reflect(placed, self._documents.unplaced)
        if not refill:
            return
        if is_sweep:
            next_sweep = began + max(_SWEEP_PAUSE, (time.monotonic() - began) / _SWEEP_SHARE)
        self._refill(corpus, tasks, {document: number for number, document in documents.items()})
        self._next_sweep = next_sweep

    def _connect(self, tasks: Tasks) -> CorpusClient:
        project, before = self._project, self._corpus
        marked = (task.corpus.partition(" ")[0] for task in tasks.values() if task.corpus)
        name = self._options.corpus or (before and before.name) or next(marked, None)
        name = name or (self._name if tasks else only_corpus(self._service))
        corpus = CorpusClient(self._service, name, project, may_create=bool(tasks) and not before)
        if not before or before.mark != corpus.mark:
            log.info("Connected the project %s to the corpus %s.", quoted(project.title), name)
            self._documents = TaskDocuments(self._name)
            source = f"{self._name} {project.created}"
            self._mirror = Mirror(source, allow_mass_retraction=self._options.allow_mass_retraction)
        self._mirror.refresh(corpus)
        self._corpus = corpus
        return corpus

    def _refill(self, corpus: CorpusClient, tasks: Tasks, numbers: dict[str, int]) -> None:
        """Fill the queues once any is down to half.

        A skipped task does not count as waiting, since its skipper may be the only annotator.
        """
        waiting = {id_: tasks[n].lanes for id_, n in numbers.items() if tasks[n].is_open}
        queued = Counter(lane for lanes in waiting.values() for lane in lanes)
        size = self._options.queue
        if all(queued[lane] > size // 2 for lane in self._project.lanes):
            return
        places = sorted(
            (place, lane) for lane in self._project.lanes for place in range(queued[lane], size)
        )

        def is_usable(id_: str) -> bool:
            """A task that has been deleted is not brought back."""
            if id_ in waiting:
                return not waiting[id_]
            return id_ not in self._seen and not id_.startswith(f"{self._name}-")

        def answers(id_: str) -> int:
            return len(tasks[numbers[id_]].annotations) if id_ in numbers else 0

        # The lease also has what is queued, and what is of no use, so that it is not offered again.
        kept = sum(answers(id_) == n and not is_usable(id_) for id_, n in self._held.items())
        n = len(places) + kept
        for attempt in count():
            n = min(n, _LARGEST_LEASE)
            reply = self._lease(corpus, n)
            items = [item for item in reply["items"] if is_usable(item["id"])][: len(places)]
            if len(items) == len(places) or len(reply["items"]) < n or n == _LARGEST_LEASE:
                break
            n += (len(places) - len(items)) * 2 ** max(0, attempt - 2)
        self._held = {item["id"]: answers(item["id"]) for item in reply["items"]}

        entries = [
            Entry(lane, numbers.get(item["id"]), item, self._suggestion(corpus, item))
            for (_, lane), item in zip(places, items, strict=False)
        ]
        if entries:
            self._seen |= self._platform.enqueue(corpus.mark, entries)
            ran = reply["strategy"]
            total = queued.total() + len(entries)
            log.info("Queued %d, chosen by %s. Waiting now: %d.", len(entries), ran, total)
        elif not self._has_run_out:
            log.info("There is nothing more to queue for now.")
        self._has_run_out = not entries

    def _lease(self, corpus: CorpusClient, n: int) -> Row:
        choice = {"strategy": self._options.strategy, "target": self._options.target}
        return corpus.lease(n=n, annotator=self._name, lease_seconds=_LEASE_SECONDS, **choice)

    def _suggestion(self, corpus: CorpusClient, item: Row) -> list[str]:
        if not self._options.suggest:
            return []
        names = item.get("suggested_labels") or [item.get("suggested_label")]
        stored = {name: choice for choice, name in reversed(corpus.classes.items())}
        return [stored[name] for name in names if name in stored]
