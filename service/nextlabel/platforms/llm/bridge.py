"""The loop: select a batch, ask the model, and post its answers as they come.

A reply goes to the journal before anything else happens. So the bridge can be killed anywhere, and
loses only the requests in flight.
"""

import logging
import time
from collections.abc import Callable

from nextlabel.errors import CannotStart, NotFound, Problem, quoted
from nextlabel.http import Down
from nextlabel.platforms.corpus import CorpusClient
from nextlabel.platforms.left_out import warn_left_out
from nextlabel.platforms.llm.asker import Asker
from nextlabel.platforms.llm.batches import Batches
from nextlabel.platforms.llm.chat import ChatServer
from nextlabel.platforms.llm.journal import Journal
from nextlabel.platforms.llm.options import Options
from nextlabel.platforms.llm.pauses import Backoff
from nextlabel.platforms.llm.preparation import prompt_for, statement
from nextlabel.platforms.llm.replies import Fault
from nextlabel.platforms.llm.tally import Tally
from nextlabel.platforms.llm.waste import Waste

log = logging.getLogger(__name__)

# All in seconds.
_TICK = 0.05  # between looks at the clock, and for a signal
_POST_PAUSE = 1
_POLL_PAUSE = 2  # between looks for new documents
_LONGEST_WAIT = 60  # between selections, when the corpus looks the same
_GRACE = 8  # for the requests in flight at the end. Docker kills after 10


class Bridge:
    def __init__(
        self, corpus: CorpusClient, server: ChatServer, journal: Journal, options: Options
    ) -> None:
        self.tally = Tally()
        self._corpus = corpus
        self._mark = corpus.mark
        self._server = server
        self._journal = journal
        self._options = options
        self._prompt = prompt_for(corpus, options)
        self._asker = Asker(server, options, self.tally)
        self._batches = Batches(corpus, journal, options, self.tally)
        self._waste = Waste(options.budget)
        self._backoff = Backoff()  # from nextlabel
        self._answers = 0  # that nextlabel has
        self._n_filtered_out = 0
        self._next_post = 0.0
        self._waited_at: tuple[int, str] | None = None
        self._is_stopping = False

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._is_stopping = True

    def run(self) -> None:
        try:
            self._insist(self._join)
            while not self._is_stopping and self._budget_left() != 0:
                self._insist(self._select)
                if not self._batches.is_exhausted:
                    self._answer_all()
                elif self._options.once and self._corpus.status == "ready":
                    log.info("No document is left to ask about.")
                    break
                else:
                    self._wait_for_documents()
        finally:
            self._wind_up()
        if self._budget_left() == 0:
            log.info("The budget of %s is spent.", f"{self._options.budget:,}")
        if not self._is_stopping:
            self._waste.check_at_end(self._answers)

    def _join(self) -> None:
        stored = self._corpus.count_answers(self._options.teacher)
        self._journal.reconcile(stored)
        if self._options.retry_unusable:
            self._journal.forget_unusable()
        self._answers = stored or 0
        if self._options.wanted:
            self._n_filtered_out = self._corpus.size - self._corpus.count(self._options.wanted)
        self._post()  # what an earlier run left
        for line in statement(self._corpus, self._server, self._options, self._answers):
            log.info(line)

    def _answer_all(self) -> None:
        """Until no document is left, or no budget."""
        with self.tally.showing(self._work_left()) as show:
            while not (self._is_stopping or self._batches.is_exhausted):
                while (self._asker.waiting or self._asker.in_flight) and not self._is_stopping:
                    self._asker.send(self._prompt)
                    self._receive()
                    self._waste.check(self._answers)
                    if time.monotonic() >= self._next_post:
                        self._attempt(self._post)
                    show(self._work_left())
                self._insist(self._post)
                show(self._work_left())
                if self._budget_left() == 0:
                    return
                self._insist(self._select)

    def _wait_for_documents(self) -> None:
        """A selection is dear, so the next waits for a sign of change."""
        before = self._corpus.size, self._corpus.status
        if self._corpus.status == "failed":
            raise CannotStart(
                f"The corpus cannot be indexed: see GET /corpora/{self._corpus.name}."
            )
        if before != self._waited_at:
            is_ready = self._corpus.status == "ready"
            log.info(
                "Waiting for %s.", "more documents" if is_ready else "the corpus to be indexed"
            )
            self._waited_at = before
        deadline = time.monotonic() + _LONGEST_WAIT
        while not self._is_stopping and time.monotonic() < deadline:
            self._sleep(_POLL_PAUSE)
            self._insist(self._refresh)
            if (self._corpus.size, self._corpus.status) != before:
                return

    def _receive(self) -> None:
        if received := self._asker.receive(_TICK):
            self._batches.settle(*received)
            self._waste.note(received[2])

    def _select(self) -> None:
        self._refresh()
        # A batch is within the budget, so however many requests are in flight, none passes it.
        self._asker.waiting += self._batches.next(self._prompt, self._answers, self._budget_left())

    def _post(self) -> None:
        """nextlabel takes a class by its former name, so an answer outlives a rename."""
        self._refresh()
        rows = self._journal.unposted()
        reasons = self._corpus.add_answers(self._options.teacher, rows)
        refused = {rows[position]["id"]: reason for position, reason in reasons.items()}
        stored = len(rows) - len(refused)
        self._journal.mark_posted([row["id"] for row in rows], stored)
        self._answers += stored
        self._batches.pass_over(list(refused), Fault.NOT_STORED)
        self._waste.note_posted(stored, refused)
        warn_left_out("Documents whose answers are left out", refused)
        if self._answers:  # the first is posted at once, to learn early if nextlabel refuses them
            self._next_post = time.monotonic() + _POST_PAUSE

    def _refresh(self) -> None:
        self._corpus.refresh()
        if self._corpus.mark != self._mark:
            raise NotFound(f"The corpus {quoted(self._corpus.name)} has been deleted.")
        prompt = prompt_for(self._corpus, self._options)
        if prompt != self._prompt:
            log.info("The classes or their descriptions have changed, and so has the prompt.")
            self._prompt = prompt

    def _wind_up(self) -> None:
        """The requests in flight are paid for, so they get a little time to come back."""
        deadline = time.monotonic() + _GRACE
        self._post_or_keep()
        while self._asker.in_flight and time.monotonic() < deadline:
            try:
                self._receive()
            except CannotStart:
                continue  # the first of these is what ended the run
        if not self._post_or_keep():
            log.warning("Answers are kept in %s. The next run posts them.", self._journal.path)

    def _post_or_keep(self) -> bool:
        try:
            if self._journal.unposted():
                self._post()
        except Problem:
            return False
        return True

    def _budget_left(self) -> int | None:
        budget = self._options.budget
        return None if budget is None else max(0, budget - self._journal.spent)

    def _work_left(self) -> int:
        n_wanted = self._corpus.size - self._n_filtered_out
        left = max(0, n_wanted - self._answers - len(self._batches.passed_over))
        budget = self._budget_left()
        return left if budget is None else min(left, budget)

    def _attempt(self, call: Callable[[], None]) -> bool:
        """Whether a call to nextlabel has been made, and has worked."""
        if not self._backoff.is_over:
            return False
        try:
            call()
        except Down as failure:
            log.warning("%s Trying again until it works.", failure)
            self._backoff.begin(failure.wait)
            return False
        self._backoff.reset()
        return True

    def _insist(self, call: Callable[[], None]) -> None:
        while not (self._is_stopping or self._attempt(call)):
            time.sleep(_TICK)

    def _sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end and not self._is_stopping:
            time.sleep(_TICK)
