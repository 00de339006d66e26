"""One write to a corpus: its steps are gathered here, then sent as a single transaction."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from itertools import chain
from typing import Any

import msgspec

from nextlabel.store import history, journal, keys
from nextlabel.store.connection import CHUNK, Client
from nextlabel.store.primary import Command
from nextlabel.store.records import (
    MAX_TEACHERS,
    TOKEN_LENGTH,
    BuildMark,
    Corpus,
    Document,
    Reach,
    State,
    Statement,
    Voter,
)

_VOTES = (files("nextlabel.store") / "votes.lua").read_text("utf-8")
_SCRIPT_DOCUMENTS = 250  # in one run of it: a fraction of a second, with 1,000 votes on each

# In a corpus of at least so many documents, this share of the text can join without a full build.
_FEWEST_DOCUMENTS, _SMALL_SHARE = 10_000, 0.1

encode = msgspec.json.encode


class Edit:
    def __init__(self, pipeline: Client, corpus: Corpus, *, is_new: bool) -> None:
        self.corpus = corpus  # as it will be
        self.is_new = is_new
        self._pipeline = pipeline
        self._keys = keys.Contents(corpus)
        self._before = corpus
        self._commands: list[Command] = []
        self._merges: list[list[Any]] = []  # the arguments of votes.lua, for each document
        self._answer_commands: list[Command] = []
        self._changed_slots: set[int] = set()  # of teachers
        # What the documents that this edit adds start with.
        self._new_states = bytearray()
        self._new_lines: dict[str, dict[int, bytes]] = defaultdict(dict)  # by key and serial

    def set(self, **fields: Any) -> None:
        self.corpus = msgspec.structs.replace(self.corpus, **fields)

    def revise(self, first: int = 0) -> None:
        """The index is out of date, from this serial number on.

        Whether it must learn its columns again is decided here, so that the same truth always
        gives the same index, whatever was built before.
        """
        self.set(revision=self.corpus.revision + 1)
        now = self.corpus
        is_small = now.documents >= _FEWEST_DOCUMENTS and now.added_size <= _SMALL_SHARE * now.size
        if first < now.base.next_serial or not is_small:
            self.set(base=BuildMark(now.revision, now.next_serial, now.characters))

    def depend_on_votes(self) -> None:
        """Start over if a vote arrives before this edit lands. Other edits ignore votes."""
        self._pipeline.watch(self._keys.votes)

    def depend_on_answers(self) -> None:
        """Likewise, for a teacher's answer."""
        self._pipeline.watch(keys.answer_tokens(self.corpus.name))

    def add_documents(self, documents: Sequence[Document]) -> range:
        serials = range(self.corpus.next_serial, self.corpus.next_serial + len(documents))
        if documents:
            self._put(self._keys.documents, zip(serials, map(encode, documents), strict=True))
            self._put(self._keys.serials, zip((d.id for d in documents), serials, strict=True))
            offered = State.PRESENT | State.SELECTABLE
            held_out = State.PRESENT
            self._new_states.extend(offered if d.selectable else held_out for d in documents)
            self.set(next_serial=serials.stop)
            self._resize(documents, +1)
            self.revise(serials.start)
        return serials

    def update_documents(self, documents: Mapping[int, Document]) -> None:
        """Change anything but ids and texts, and so nothing that an index holds."""
        self._put(self._keys.documents, ((serial, encode(d)) for serial, d in documents.items()))
        if documents:
            self._renew_meta_token()
        for serial, document in documents.items():
            self.mark(serial, State.SELECTABLE, is_set=document.selectable)
        held_out = [serial for serial, document in documents.items() if not document.selectable]
        self._drop(self._keys.leases, held_out)

    def mark(self, serial: int, state: State, *, is_set: bool) -> None:
        if (position := serial - self._before.next_serial) >= 0:
            flags = self._new_states[position] | state.value
            self._new_states[position] = flags if is_set else flags ^ state.value
        else:
            bit = 8 * serial + 8 - state.bit_length()  # Redis counts from the top of the byte
            self._commands.append(("SETBIT", self._keys.states, bit, int(is_set)))

    def remove_documents(self, documents: Mapping[int, Document]) -> None:
        if documents:
            own = self._keys
            of_leasing = own.leases, own.reaches, own.offers
            for key in own.documents, own.vectors, own.votes, own.retractions, *of_leasing:
                self._drop(key, list(documents))
            for teacher in self.corpus.teachers:
                self.remove_answers(teacher, list(documents))
            self._drop(self._keys.serials, [document.id for document in documents.values()])
            self._commands += [("SETRANGE", own.states, serial, b"\0") for serial in documents]
            self._resize(list(documents.values()), -1)
            self.revise(min(documents))
            self._renew_meta_token()

    def put_vectors(self, vectors: Mapping[int, bytes]) -> None:
        if vectors:
            self._put(self._keys.vectors, vectors.items())
            self.revise(min(vectors))

    def put_audit_reaches(self, reaches: Mapping[int, float]) -> None:
        self._put(self._keys.reaches, ((s, encode(Reach.fixed(r))) for s, r in reaches.items()))

    def put_offer_times(self, times: Mapping[int, float]) -> None:
        self._put(self._keys.offers, times.items())

    def put_statements(
        self, serial: int, statements: Sequence[Statement], stored: Mapping[Voter, Statement]
    ) -> None:
        """Once for a document. Each replaces what its voter has in `stored`, as it was just read.

        If the same voter gets another in meanwhile, the later of the two stays.
        """
        if not self.corpus.has_comments and any(each.vote.comment for each in statements):
            self.set(has_comments=True)
        if serial >= self._before.next_serial:
            self._put_first_statements(serial, statements)
        elif statements:
            arguments: list[Any] = [serial, len(statements)]
            for new in statements:
                last = stored.get(new.vote.voter, new)
                kind = "retraction" if new.is_retraction else "vote"
                arguments += encode(new.vote), kind, max(new.vote.time, last.vote.time)
            self._merges.append(arguments)

    def add_teacher(self, teacher: str) -> None:
        slot = min(set(range(MAX_TEACHERS)) - set(self.corpus.teachers.values()))
        self.set(teachers=self.corpus.teachers | {teacher: slot})
        self._changed_slots.add(slot)

    def remove_teacher(self, teacher: str) -> None:
        teachers = dict(self.corpus.teachers)
        self._answer_commands.append(("UNLINK", self._keys.answers(teachers.pop(teacher))))
        self.set(teachers=teachers)
        if not teachers:
            self._answer_commands.append(("UNLINK", keys.answer_tokens(self.corpus.name)))

    def put_answers(self, teacher: str, encoded: Mapping[int, bytes]) -> None:
        if encoded:
            slot = self.corpus.teachers[teacher]
            self._answer_commands += _puts(self._keys.answers(slot), encoded.items())
            self._changed_slots.add(slot)

    def remove_answers(self, teacher: str, serials: Sequence[int]) -> None:
        if serials:
            slot = self.corpus.teachers[teacher]
            self._answer_commands += _drops(self._keys.answers(slot), serials)
            self._changed_slots.add(slot)

    def put_words(self, words: Mapping[str, Sequence[int]]) -> None:
        self._put(self._keys.words, ((word, encode(classes)) for word, classes in words.items()))

    def remove_words(self, words: Sequence[str]) -> None:
        self._drop(self._keys.words, words)

    def carry(self, posteriors: Mapping[str, bytes]) -> None:
        self._commands.append(("UNLINK", self._keys.carried))
        self.put_carried(posteriors)

    def put_carried(self, posteriors: Mapping[str, bytes]) -> None:
        self._put(self._keys.carried, posteriors.items())

    def keep_staged(self) -> None:
        """Stop the parts that `Staging` has written from expiring."""
        self._pipeline.watch(*self._keys.truth)
        self._commands += [("PERSIST", key) for key in self._keys.truth]

    def content_commands(self) -> list[Command]:
        """Those that write the corpus's contents. Call it once."""
        own = self._keys
        if self._new_states:
            start = self._before.next_serial
            self._commands.append(("SETRANGE", own.states, start, bytes(self._new_states)))
        for key, lines in self._new_lines.items():
            self._put(key, lines.items())
        script_keys = own.votes, own.retractions, own.states, own.leases
        for start in range(0, len(self._merges), _SCRIPT_DOCUMENTS):
            arguments = chain.from_iterable(self._merges[start : start + _SCRIPT_DOCUMENTS])
            # EVALSHA could fail after the commands above had run, on a server that has restarted.
            self._commands.append(("EVAL", _VOTES, len(script_keys), *script_keys, *arguments))
        return self._commands + self._answer_commands

    def commands(self) -> list[Command]:
        """The whole transaction, which is empty if nothing changes. Call it once."""
        has_news = self._commands or self._merges or self._answer_commands
        if has_news and not self.corpus.meta_token:
            self._renew_meta_token()
        name, record = self.corpus.name, self.corpus.encode()
        commands: list[Command] = []
        # Every edit watches the record. Votes and answers leave it be, so they never collide.
        if self.is_new or self._commands or record != self._before.encode():
            commands += ("SET", keys.record(name), record), ("SADD", keys.NAMES, name)
        elif self._merges and not self._answer_commands:
            commands += journal.append(self.corpus, [serial for serial, *_ in self._merges])
        commands += self.content_commands()
        for slot in self._changed_slots:
            token = secrets.token_hex(TOKEN_LENGTH // 2)
            commands.append(("SETRANGE", keys.answer_tokens(name), TOKEN_LENGTH * slot, token))
        return [*commands, history.advance(self.corpus)] if commands else []

    def _renew_meta_token(self) -> None:
        self.set(meta_token=secrets.token_hex(TOKEN_LENGTH // 2))

    def _put_first_statements(self, serial: int, statements: Sequence[Statement]) -> None:
        """Nobody else knows of the document yet, so there is nothing to merge."""
        if votes := [each.vote for each in statements if not each.is_retraction]:
            self._new_lines[self._keys.votes][serial] = b"\n".join(map(encode, votes))
            self.mark(serial, State.VOTED, is_set=True)
            self.mark(serial, State.LABELLED, is_set=any(v.classes is not None for v in votes))
        if retractions := [each.vote for each in statements if each.is_retraction]:
            self._new_lines[self._keys.retractions][serial] = b"\n".join(map(encode, retractions))

    def _resize(self, documents: Sequence[Document], sign: int) -> None:
        self.set(
            documents=self.corpus.documents + sign * len(documents),
            characters=self.corpus.characters + sign * sum(len(d.text) for d in documents),
        )

    def _put(self, key: str, fields: Iterable[tuple[Any, Any]]) -> None:
        self._commands += _puts(key, fields)

    def _drop(self, key: str, fields: Sequence[Any]) -> None:
        self._commands += _drops(key, fields)


def _puts(key: str, fields: Iterable[tuple[Any, Any]]) -> list[Command]:
    flat = list(chain.from_iterable(fields))
    return [("HSET", key, *flat[at : at + 2 * CHUNK]) for at in range(0, len(flat), 2 * CHUNK)]


def _drops(key: str, fields: Sequence[Any]) -> list[Command]:
    return [("HDEL", key, *fields[at : at + CHUNK]) for at in range(0, len(fields), CHUNK)]
