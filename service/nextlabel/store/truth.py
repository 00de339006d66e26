"""Corpora, documents, votes, answers and words: what cannot be made again if it is lost."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import msgspec

from nextlabel.errors import UnknownCorpus, quoted
from nextlabel.store import checkup, journal, keys
from nextlabel.store.connection import CHUNK, Client
from nextlabel.store.edit import Edit
from nextlabel.store.primary import Primary
from nextlabel.store.readings import Labelling, Priors, States, Teaching, decode_votes, decode_words
from nextlabel.store.records import MAX_TEACHERS, Corpus, Document, Statement, Vote, Voter
from nextlabel.store.staging import Staging

T = TypeVar("T")
Key = TypeVar("Key", int, str)

_document = msgspec.json.Decoder(Document).decode

_DELETE = """
local record = redis.call("GET", KEYS[2])
if record and cjson.decode(record).uid == ARGV[2] then
  redis.call("UNLINK", unpack(KEYS, 2))
  redis.call("SREM", KEYS[1], ARGV[1])
end
"""


class Truth:
    def __init__(self, primary: Primary) -> None:
        self._primary = primary
        self._redis = primary.client

    def ping(self) -> None:
        self._redis.ping()

    def check_writable(self) -> None:
        """Raise whatever a label would meet now."""
        self._primary.execute()

    def risks(self) -> list[str]:
        return list(checkup.risks(self._redis))

    def names(self) -> list[str]:
        return sorted(name.decode() for name in self._redis.smembers(keys.NAMES))

    def find(self, name: str) -> Corpus | None:
        return Corpus.decode(*self._redis.mget(keys.present(name)))

    def corpora(self) -> list[Corpus]:
        return [corpus for name in self.names() if (corpus := self.find(name))]

    def corpus(self, name: str) -> Corpus:
        if corpus := self.find(name):
            return corpus
        raise UnknownCorpus(
            f"There is no corpus {quoted(name)}. GET /corpora lists those there are."
        )

    def edit(
        self,
        name: str,
        change: Callable[[Edit], T],
        *,
        new: Corpus | None = None,
        dry_run: bool = False,
    ) -> tuple[Corpus, T]:
        """Apply `change` atomically, to `new` if that is given and the name is free.

        If another edit lands between this one's reads and its commit, `change` is run again.
        A dry run commits nothing, and gives the corpus as it would be, at its present version.
        """

        def attempt(pipeline: Client) -> tuple[Corpus, T]:
            pipeline.watch(keys.record(name))
            corpus = (self.find(name) or new) if new else self.corpus(name)
            edit = Edit(pipeline, corpus, is_new=corpus is new)
            result = change(edit)
            if dry_run:
                return edit.corpus, result
            look = "MGET", keys.version(name), keys.head(name), keys.answer_tokens(name)
            beside = self._primary.commit(pipeline, [*edit.commands(), look])[-1]
            return edit.corpus.at(*beside), result

        return self._primary.write(attempt)

    def staging(self, blank: Corpus) -> Staging:
        return Staging(self._primary, blank)

    def delete(self, corpus: Corpus) -> None:
        own_keys = [keys.NAMES, *keys.present(corpus.name), *keys.Contents(corpus).truth]
        self._primary.remove(("EVAL", _DELETE, len(own_keys), *own_keys, corpus.name, corpus.uid))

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

    def retractions(self, corpus: Corpus, serials: Sequence[int]) -> dict[int, list[Vote]]:
        key = keys.Contents(corpus).retractions
        return dict(self._fetch(key, serials, partial(decode_votes, corpus)))

    def has_retracted(self, corpus: Corpus, annotator: str) -> bool:
        """Whether any document has a retraction in this annotator's name."""
        stored = self._redis.hscan_iter(keys.Contents(corpus).retractions, count=CHUNK)
        retractions = (vote for _, lines in stored for vote in decode_votes(corpus, lines))
        return any(vote.annotator == annotator for vote in retractions)

    def statements(
        self, corpus: Corpus, serials: Sequence[int]
    ) -> dict[int, dict[Voter, Statement]]:
        """What each voter last said of each document. For an edit, during which classes stay."""
        key = keys.Contents(corpus).votes
        said = {
            serial: {vote.voter: Statement(vote) for vote in votes}
            for serial, votes in self._fetch(key, serials, partial(decode_votes, corpus))
        }
        for serial, retractions in self.retractions(corpus, serials).items():
            for vote in retractions:
                said.setdefault(serial, {}).setdefault(vote.voter, Statement(vote, True))
        return said

    def all_answers(self, corpus: Corpus, teacher: str) -> tuple[Corpus, dict[bytes, bytes]]:
        """Serial → answer, both as stored, with the corpus as it was at that instant.

        A teacher that is not in the corpus has none.
        """
        while (slot := corpus.teachers.get(teacher)) is not None:
            read = "HGETALL", keys.Contents(corpus).answers(slot)
            corpus, (stored,) = self._at_once(corpus, read)
            if corpus.teachers.get(teacher) == slot:  # or else it was deleted meanwhile
                return corpus, stored
        return corpus, {}

    def answered(self, corpus: Corpus, teacher: str, serials: Sequence[int]) -> Iterator[int]:
        """Those of these that the teacher has answered, read only as far as they are used."""
        key = keys.Contents(corpus).answers(corpus.teachers[teacher])
        return (serial for serial, _ in self._fetch(key, serials, bytes))

    def said_of(self, corpus: Corpus, serials: list[int]) -> tuple[dict[int, list[Vote]], Teaching]:
        """The votes and the answers for some documents, at one instant."""
        slots: list[dict[bytes, bytes]] = [{} for _ in range(MAX_TEACHERS)]
        if not serials:
            return {}, Teaching(corpus, slots)
        own, taken = keys.Contents(corpus), list(corpus.teachers.values())
        reads = (("HMGET", key, *serials) for key in [own.votes, *map(own.answers, taken)])
        now, (votes, *answers) = self._at_once(corpus, *reads)
        for slot, stored in zip(taken, answers, strict=True):
            slots[slot] = {b"%d" % s: each for s, each in zip(serials, stored, strict=True) if each}
        pairs = zip(serials, votes, strict=True)
        return {s: decode_votes(now, cast) for s, cast in pairs if cast}, Teaching(now, slots)

    def has_answers(self, corpus: Corpus, teacher: str, encoded: Mapping[int, bytes]) -> bool:
        """Whether these very answers are stored."""
        key = keys.Contents(corpus).answers(corpus.teachers[teacher])
        return dict(self._fetch(key, list(encoded), bytes)) == encoded

    def count_answers(self, corpus: Corpus) -> dict[str, int]:
        key = keys.Contents(corpus).answers
        return {name: self._redis.hlen(key(slot)) for name, slot in corpus.teachers.items()}

    def words(self, corpus: Corpus) -> dict[str, list[int]]:
        return decode_words(corpus, self._redis.hgetall(keys.Contents(corpus).words))

    def count_words(self, corpus: Corpus) -> int:
        return int(self._redis.hlen(keys.Contents(corpus).words))

    def labelling(self, corpus: Corpus) -> Labelling:
        now, replies = self._at_once(corpus, *Labelling.reads(corpus))
        return Labelling.of(now, *replies)

    def changes(self, since: Corpus) -> Labelling | None:
        """The same for the documents whose votes have changed, if nothing else has."""
        return journal.changes(self._redis, since)

    def priors(self, corpus: Corpus) -> Priors:
        now, replies = self._at_once(corpus, *Priors.reads(corpus))
        return Priors.of(now, *replies)

    def everything(self, corpus: Corpus) -> tuple[Labelling, Priors, Teaching]:
        """All but the documents, at one instant."""
        reads = *Labelling.reads(corpus), *Priors.reads(corpus), *Teaching.reads(corpus)
        now, replies = self._at_once(corpus, *reads)
        labelling, priors = Labelling.of(now, *replies[:2]), Priors.of(now, *replies[2:4])
        return labelling, priors, Teaching(now, replies[4:])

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
            look = "MGET", *keys.present(corpus.name)
            for read in look, *reads, look:
                pipeline.execute_command(*read)
            before, *replies, after = pipeline.execute()
            if after == before:
                break
        if (now := Corpus.decode(*before)) and now.uid == corpus.uid:
            return now, replies
        raise UnknownCorpus(f"Corpus {quoted(corpus.name)} has just been deleted.")

    def _fetch(
        self, key: str, fields: Sequence[Key], decode: Callable[[bytes], T]
    ) -> Iterator[tuple[Key, T]]:
        for start in range(0, len(fields), CHUNK):
            some = fields[start : start + CHUNK]
            for field, value in zip(some, self._redis.hmget(key, some), strict=True):
                if value is not None:
                    yield field, decode(value)
