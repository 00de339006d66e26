"""Corpora, documents, votes and words: what cannot be made again if it is lost."""

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import msgspec
import redis

from nextlabel.errors import NotFound, Unavailable, quoted
from nextlabel.store import checkup, keys
from nextlabel.store.connection import CHUNK, Client
from nextlabel.store.edit import Edit
from nextlabel.store.readings import Labelling, Priors, States, decode_votes, decode_words
from nextlabel.store.records import Corpus, Document, Vote

T = TypeVar("T")
Key = TypeVar("Key", int, str)

_PATIENCE = 30  # seconds for which a write keeps trying while others get in first
_document = msgspec.json.Decoder(Document).decode

# A script, because a full server refuses every transaction, and deleting is the way out.
_DELETE = """
local record = redis.call("GET", KEYS[2])
if record and cjson.decode(record).uid == ARGV[2] then
  redis.call("UNLINK", unpack(KEYS, 2))
  redis.call("SREM", KEYS[1], ARGV[1])
end
"""


class Truth:
    def __init__(self, client: Client) -> None:
        self._redis = client

    def ping(self) -> None:
        self._redis.ping()

    def risks(self) -> list[str]:
        return list(checkup.risks(self._redis))

    def names(self) -> list[str]:
        return sorted(name.decode() for name in self._redis.smembers(keys.NAMES))

    def find(self, name: str) -> Corpus | None:
        record, version = self._redis.mget(keys.record(name), keys.version(name))
        return Corpus.decode(record, version) if record else None

    def corpora(self) -> list[Corpus]:
        return [corpus for name in self.names() if (corpus := self.find(name))]

    def corpus(self, name: str) -> Corpus:
        if corpus := self.find(name):
            return corpus
        raise NotFound(f"There is no corpus {quoted(name)}. GET /corpora lists those there are.")

    def edit(
        self, name: str, change: Callable[[Edit], T], *, new: Corpus | None = None
    ) -> tuple[Corpus, T]:
        """Apply `change` atomically, to `new` if that is given and the name is free.

        If another edit lands between this one's reads and its commit, `change` is run again.
        """
        deadline = math.inf
        has_made_room = False
        while time.monotonic() < deadline:
            with self._redis.pipeline() as pipeline:
                pipeline.watch(keys.record(name))
                corpus = (self.find(name) or new) if new else self.corpus(name)
                edit = Edit(pipeline, corpus, is_new=corpus is new)
                try:
                    result = change(edit)
                    return edit.commit(), result
                except redis.WatchError:  # also raised if the reply is lost or late
                    deadline = min(deadline, time.monotonic() + _PATIENCE)
                    time.sleep(random.uniform(0, 0.02))
                except redis.OutOfMemoryError:
                    if has_made_room or not checkup.make_room(self._redis):
                        raise
                    has_made_room = True
        raise Unavailable(f"Other writes to {quoted(name)} kept getting in first. Try again.")

    def delete(self, corpus: Corpus) -> None:
        named = keys.NAMES, keys.record(corpus.name), keys.version(corpus.name)
        own_keys = [*named, *keys.Contents(corpus).truth]
        self._redis.eval(_DELETE, len(own_keys), *own_keys, corpus.name, corpus.uid)

    def states(self, corpus: Corpus) -> States:
        return States(self._redis.get(keys.Contents(corpus).states))

    def serials(self, corpus: Corpus, ids: Sequence[str]) -> dict[str, int]:
        """Here and below, what does not exist is left out."""
        return dict(self._fetch(keys.Contents(corpus).serials, ids, int))

    def documents(self, corpus: Corpus, serials: Sequence[int]) -> dict[int, Document]:
        return dict(self.scan(corpus, serials))

    def scan(self, corpus: Corpus, serials: Sequence[int]) -> Iterator[tuple[int, Document]]:
        """The same, read only as far as it is used."""
        return self._fetch(keys.Contents(corpus).documents, serials, _document)

    def vectors(self, corpus: Corpus, serials: Sequence[int]) -> dict[int, bytes]:
        return dict(self._fetch(keys.Contents(corpus).vectors, serials, bytes))

    def votes(self, corpus: Corpus, serials: list[int]) -> tuple[Corpus, dict[int, list[Vote]]]:
        """With the corpus as it was at that instant, which therefore has the votes' classes."""
        if not serials:
            return corpus, {}
        now, (votes,) = self._at_once(corpus, ("HMGET", keys.Contents(corpus).votes, *serials))
        pairs = zip(serials, votes, strict=True)
        return now, {serial: decode_votes(now, stored) for serial, stored in pairs if stored}

    def words(self, corpus: Corpus) -> dict[str, list[int]]:
        return decode_words(corpus, self._redis.hgetall(keys.Contents(corpus).words))

    def count_words(self, corpus: Corpus) -> int:
        return int(self._redis.hlen(keys.Contents(corpus).words))

    def labelling(self, corpus: Corpus) -> Labelling:
        now, replies = self._at_once(corpus, *Labelling.reads(corpus))
        return Labelling.of(now, *replies)

    def priors(self, corpus: Corpus) -> Priors:
        now, replies = self._at_once(corpus, *Priors.reads(corpus))
        return Priors.of(now, *replies)

    def everything(self, corpus: Corpus) -> tuple[Labelling, Priors]:
        """All but the documents, at one instant."""
        now, replies = self._at_once(corpus, *Labelling.reads(corpus), *Priors.reads(corpus))
        return Labelling.of(now, *replies[:2]), Priors.of(now, *replies[2:])

    def refresh(self, corpus: Corpus) -> Corpus:
        """The same corpus as it is now, and not another that has taken its name."""
        return self._at_once(corpus)[0]

    def _at_once(self, corpus: Corpus, *reads: tuple[Any, ...]) -> tuple[Corpus, list[Any]]:
        """Some replies, and the corpus as it was when they were read.

        A full server refuses MULTI even for reads. But a pipeline is seldom interrupted, and
        the version shows when it was.
        """
        while True:
            pipeline = self._redis.pipeline(transaction=False)
            look = "MGET", keys.record(corpus.name), keys.version(corpus.name)
            for read in look, *reads, look:
                pipeline.execute_command(*read)
            (record, version), *replies, after = pipeline.execute()
            if after == [record, version]:
                break
        if record and (now := Corpus.decode(record, version)).uid == corpus.uid:
            return now, replies
        raise NotFound(f"Corpus {quoted(corpus.name)} has just been deleted.")

    def _fetch(
        self, key: str, fields: Sequence[Key], decode: Callable[[bytes], T]
    ) -> Iterator[tuple[Key, T]]:
        for start in range(0, len(fields), CHUNK):
            some = fields[start : start + CHUNK]
            for field, value in zip(some, self._redis.hmget(key, some), strict=True):
                if value is not None:
                    yield field, decode(value)
