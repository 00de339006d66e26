"""What comes before the first request: the corpus, its prompt, and the dry run that shows them."""

import json
import logging
import time

from nextlabel.errors import CannotStart, NotFound, listed, quoted
from nextlabel.http import Api, Down
from nextlabel.platforms.corpus import CorpusClient, names
from nextlabel.platforms.llm.chat import ChatServer
from nextlabel.platforms.llm.dialect import Dialect
from nextlabel.platforms.llm.options import Options
from nextlabel.platforms.llm.pauses import Backoff
from nextlabel.platforms.llm.prompt import Prompt

log = logging.getLogger(__name__)


def find_corpus(service: Api, options: Options, *, waits: bool) -> CorpusClient:
    backoff = Backoff()
    while True:
        try:
            corpus = CorpusClient(service, options.corpus)
            break
        except Down as failure:
            if not waits:
                raise
            log.warning("%s Trying again until it works.", failure)
            time.sleep(backoff.begin(failure.wait))
    if not corpus.exists:
        known = listed(names(service))
        raise NotFound(f"There is no corpus {quoted(corpus.name)}. The corpora are: {known}.")
    return corpus


def prompt_for(corpus: CorpusClient, options: Options) -> Prompt:
    if len(corpus.classes) < (1 if corpus.multiple else 2):
        raise CannotStart(
            f"The corpus {quoted(corpus.name)} has too few classes for a model to choose from. "
            f'List them with PATCH /corpora/{corpus.name}, as in {{"classes": ["ham", "spam"]}}.'
        )
    return Prompt.of(
        corpus.classes,
        corpus.descriptions,
        multiple=corpus.multiple,
        instructions=options.instructions,
    )


def statement(
    corpus: CorpusClient, server: ChatServer, options: Options, answers: int
) -> list[str]:
    budget = "no limit" if options.budget is None else f"{options.budget:,}"
    passing = (
        f" Those that pass the filter: {corpus.count(options.wanted):,}." if options.wanted else ""
    )
    return [
        f"Corpus {quoted(corpus.name)}. Documents: {corpus.size:,}.{passing}",
        f"Teacher {quoted(options.teacher)}. Answers so far: {answers:,}. Budget: {budget}.",
        f"Texts will be sent to {server.address}, for the model {quoted(options.model)}.",
    ]


def dry_run_lines(corpus: CorpusClient, server: ChatServer, options: Options) -> list[str]:
    prompt = prompt_for(corpus, options)
    texts = (each["text"] for each in corpus.unanswered(options.teacher, 10, options.wanted))
    text = next((t for t in texts if t.strip() and len(t) <= options.max_characters), "(a text)")
    request = Dialect().request(prompt, text, options)
    lines = statement(corpus, server, options, corpus.count_answers(options.teacher) or 0)
    for message in request.pop("messages"):
        # A text's control characters must not reach the terminal.
        shown = (c if c.isprintable() or c in "\n\t" else "�" for c in message["content"])
        lines += ["", f"--- {message['role']} ---", "".join(shown)]
    lines += ["", "--- other fields ---", json.dumps(request, ensure_ascii=False)]
    return [*lines, "", "This was a dry run. No model has been called."]
