"""Which texts to ask about next. Those that need no request are settled on the way."""

from nextlabel.errors import CannotStart
from nextlabel.platforms.corpus import CorpusClient
from nextlabel.platforms.llm.asker import Question
from nextlabel.platforms.llm.journal import Journal
from nextlabel.platforms.llm.options import Options
from nextlabel.platforms.llm.prompt import Prompt
from nextlabel.platforms.llm.replies import Fault, Outcome
from nextlabel.platforms.llm.tally import Tally

# Each selection refits a model, so a batch is a tenth of the answers so far, within these bounds.
_SMALLEST = 50
_LARGEST = 3000
_MOST_SELECTED = 50_000  # the limit of /select


class Batches:
    def __init__(
        self, corpus: CorpusClient, journal: Journal, options: Options, tally: Tally
    ) -> None:
        self.passed_over: set[str] = set()  # have no answer, so nextlabel goes on offering them
        self.is_exhausted = False  # whether the last selection had nothing new
        self._corpus = corpus
        self._journal = journal
        self._options = options
        self._tally = tally

    def next(self, prompt: Prompt, answers: int, most: int | None) -> list[Question]:
        """At most `most` questions. There may be none, although more documents are left."""
        size = min(max(_SMALLEST, answers // 10), _LARGEST)
        # Twice as many, so that a long run of them is crossed in few selections.
        n = min(size + 2 * len(self.passed_over), _MOST_SELECTED)
        offered = self._corpus.unanswered(self._options.teacher, n, self._options.wanted)
        fresh = [each for each in offered if each["id"] not in self.passed_over]
        self.is_exhausted = not fresh
        if not fresh and len(offered) == _MOST_SELECTED:
            raise CannotStart(
                f"None of the next {_MOST_SELECTED:,} documents can be answered, and the bridge "
                "cannot look past them."
            )
        questions: dict[str, Question] = {}
        for document in fresh:
            text = document["text"]
            questions.setdefault(text, Question(text, [])).ids.append(document["id"])
        unsettled = [each for each in questions.values() if not self._settle_unasked(each, prompt)]
        drawn = {each["text"] for each in fresh if each["purpose"] == "audit"}
        return _shortened(unsettled, drawn, size if most is None else min(size, most))

    def _settle_unasked(self, question: Question, prompt: Prompt) -> bool:
        if not question.text.strip():
            self.pass_over(question.ids, Fault.BLANK)
        elif len(question.text) > self._options.max_characters:
            self.pass_over(question.ids, Fault.TOO_LONG)
        elif known := self._journal.outcome(self._digest(question, prompt)):
            self.settle(question, prompt, known)
        else:
            return False
        return True

    def settle(self, question: Question, prompt: Prompt, outcome: Outcome) -> None:
        if outcome.fault is not Fault.FAILED:  # that may pass, so the next run tries it again
            self._journal.record(self._digest(question, prompt), question.ids, outcome)
        if outcome.answer:
            self._tally.count_answer(outcome.answer, len(question.ids), is_paid=outcome.is_paid)
        elif outcome.fault:
            self.pass_over(question.ids, outcome.fault)

    def pass_over(self, ids: list[str], fault: Fault) -> None:
        self.passed_over.update(ids)
        self._tally.faults[fault] += len(ids)

    def _digest(self, question: Question, prompt: Prompt) -> bytes:
        return prompt.digest(question.text, self._options.model, self._options.parameters)


def _shortened(questions: list[Question], drawn: set[str], n: int) -> list[Question]:
    """The first `n`, with their share of the texts `drawn` for the audit, which are listed last."""
    if len(questions) <= n:
        return questions
    audit = [each for each in questions if each.text in drawn]
    others = [each for each in questions if each.text not in drawn]
    n_audit = round(n * len(audit) / len(questions))
    return others[: n - n_audit] + audit[:n_audit]
