"""One write to a corpus: its steps are gathered here, then sent as a single transaction."""

import time
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from itertools import chain
from typing import Any

import msgspec

from nextlabel.store import keys
from nextlabel.store.connection import CHUNK, Client
from nextlabel.store.records import BuildMark, Corpus, Document, State, Vote

_VOTES = (files("nextlabel.store") / "votes.lua").read_text("utf-8")

# In a corpus of at least so many documents, this share of the text can join without a full build.
_FEWEST_DOCUMENTS, _SMALL_SHARE = 10_000, 0.1

encode = msgspec.json.encode


class Edit:
    def __init__(self, pipeline: Client, corpus: Corpus, *, is_new: bool) -> None:
        self.corpus = corpus  # as it will be
        self.is_new = is_new
        self._pipeline = pipeline
        self._keys = keys.Contents(corpus)
        self._commands: list[tuple[Any, ...]] = []
        self._votes: list[Any] = []
        self._before = corpus
        self._now = time.time()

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

    def add_documents(self, documents: Sequence[Document]) -> range:
        serials = range(self.corpus.next_serial, self.corpus.next_serial + len(documents))
        if documents:
            self._put(self._keys.documents, zip(serials, map(encode, documents), strict=True))
            self._put(self._keys.serials, zip((d.id for d in documents), serials, strict=True))
            offered = State.PRESENT | State.SELECTABLE
            held_out = State.PRESENT
            states = bytes(offered if d.selectable else held_out for d in documents)
            self._commands.append(("SETRANGE", self._keys.states, serials.start, states))
            self.set(next_serial=serials.stop)
            self._resize(documents, +1)
            self.revise(serials.start)
        return serials

    def update_documents(self, documents: Mapping[int, Document]) -> None:
        """Change anything but ids and texts, and so nothing that an index holds."""
        self._put(self._keys.documents, ((serial, encode(d)) for serial, d in documents.items()))
        for serial, document in documents.items():
            self.mark(serial, State.SELECTABLE, is_set=document.selectable)
        held_out = [serial for serial, document in documents.items() if not document.selectable]
        self._drop(self._keys.leases, held_out)

    def mark(self, serial: int, state: State, *, is_set: bool) -> None:
        bit = 8 * serial + 8 - state.bit_length()  # Redis counts from the top of the byte
        self._commands.append(("SETBIT", self._keys.states, bit, int(is_set)))

    def remove_documents(self, documents: Mapping[int, Document]) -> None:
        if documents:
            own = self._keys
            for key in own.documents, own.vectors, own.votes, own.leases:
                self._drop(key, list(documents))
            self._drop(self._keys.serials, [document.id for document in documents.values()])
            self._commands += [("SETRANGE", own.states, serial, b"\0") for serial in documents]
            self._resize(list(documents.values()), -1)
            self.revise(min(documents))

    def put_vectors(self, vectors: Mapping[int, bytes]) -> None:
        if vectors:
            self._put(self._keys.vectors, vectors.items())
            self.revise(min(vectors))

    def cast(self, serial: int, vote: Vote) -> None:
        """This replaces the same annotator's earlier vote or, if final, the earlier decision.

        One with no time is cast now. One with a time, as in an old export, yields to a later one.
        """
        replaced = ("*", "final") if vote.final else (f"={vote.annotator}", "ordinary")
        timed = vote if vote.time else msgspec.structs.replace(vote, time=self._now)
        self._votes += serial, *replaced, encode(timed), "dated" if vote.time else ""

    def retract(self, serial: int, annotator: str | None, *, even_final: bool) -> None:
        """Remove one annotator's vote, or everyone's."""
        whose = "*" if annotator is None else f"={annotator}"
        self._votes += serial, whose, "both" if even_final else "ordinary", "", ""

    def put_words(self, words: Mapping[str, Sequence[int]]) -> None:
        self._put(self._keys.words, ((word, encode(classes)) for word, classes in words.items()))

    def remove_words(self, words: Sequence[str]) -> None:
        self._drop(self._keys.words, words)

    def carry(self, posteriors: Mapping[str, bytes]) -> None:
        self._commands.append(("UNLINK", self._keys.carried))
        self._put(self._keys.carried, posteriors.items())

    def commit(self) -> Corpus:
        pipeline, name = self._pipeline, self.corpus.name
        pipeline.multi()
        # Every edit watches the record. Votes alone leave it be, so they never collide.
        if self.is_new or self._commands or self.corpus.encode() != self._before.encode():
            pipeline.set(keys.record(name), self.corpus.encode())
            pipeline.incr(keys.version(name))
            pipeline.sadd(keys.NAMES, name)
        for command in self._commands:
            pipeline.execute_command(*command)
        script_keys = self._keys.votes, self._keys.states, keys.version(name), self._keys.leases
        for start in range(0, len(self._votes), 5 * CHUNK):
            # EVALSHA could fail after the commands above had run, on a server that has restarted.
            pipeline.eval(_VOTES, 4, *script_keys, *self._votes[start : start + 5 * CHUNK])
        pipeline.get(keys.version(name))
        return msgspec.structs.replace(self.corpus, version=int(pipeline.execute()[-1]))

    def _resize(self, documents: Sequence[Document], sign: int) -> None:
        self.set(
            documents=self.corpus.documents + sign * len(documents),
            characters=self.corpus.characters + sign * sum(len(d.text) for d in documents),
        )

    def _put(self, key: str, fields: Iterable[tuple[Any, Any]]) -> None:
        flat = list(chain.from_iterable(fields))
        for start in range(0, len(flat), 2 * CHUNK):
            self._commands.append(("HSET", key, *flat[start : start + 2 * CHUNK]))

    def _drop(self, key: str, fields: Sequence[Any]) -> None:
        for start in range(0, len(fields), CHUNK):
            self._commands.append(("HDEL", key, *fields[start : start + CHUNK]))
