"""Which annotator holds which document. A vote on a document ends its lease: see votes.lua."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import chain

import msgspec

from nextlabel.store.keys import Contents
from nextlabel.store.primary import Primary
from nextlabel.store.readings import States
from nextlabel.store.records import Corpus, Lease, Reach, State

_TAKE = (files("nextlabel.store") / "leases.lua").read_text("utf-8")
_reach = msgspec.json.Decoder(Reach).decode
_PUT_UNLESS_DELETED = """
if redis.call("EXISTS", KEYS[2]) == 0 then return end
for i = 1, #ARGV, 2 do redis.call("HSET", KEYS[1], ARGV[i], ARGV[i + 1]) end
"""

# The `strategy` of a lease for review. Its purpose is `overlap`: it asks for a second opinion.
REVIEW = "review"


class _Stored(Lease, frozen=True, gc=False):
    """A lease for review keeps its expiry apart, and has 0 in `expires`.

    A release that knows nothing of reviews then takes it for lapsed, and not for part of a batch.
    """

    review_expires: float = 0


_stored = msgspec.json.Decoder(_Stored).decode


@dataclass(frozen=True)
class Holdings:
    """A corpus's leases and its documents' states, at one moment."""

    now: float  # by Redis's clock, which all replicas share
    states: States
    leases: dict[int, Lease]  # those that are open, by position
    lapsed: list[int]

    def of(self, annotator: str) -> dict[int, Lease]:
        return {
            serial: lease for serial, lease in self.leases.items() if lease.annotator == annotator
        }

    def batch_of(self, annotator: str) -> dict[int, Lease]:
        """What they hold to label, and not to review."""
        held = self.of(annotator)
        return {serial: lease for serial, lease in held.items() if lease.strategy != REVIEW}


class Leases:
    def __init__(self, primary: Primary) -> None:
        """A lost lease costs no label, so writes here do not wait for replicas."""
        self._primary = primary
        self._redis = primary.client

    def open(self, corpus: Corpus) -> dict[int, Lease]:
        stored = self._redis.hgetall(Contents(corpus).leases)
        return self._still_open(stored)

    def open_and_flag_count(self, corpus: Corpus) -> tuple[dict[int, Lease], int]:
        """The open leases, and how many `State` flags are set, which an audit draw raises."""
        keys = Contents(corpus)
        pipeline = self._redis.pipeline(transaction=False)
        stored, flags = pipeline.hgetall(keys.leases).bitcount(keys.states).execute()
        return self._still_open(stored), flags

    def holdings(self, corpus: Corpus) -> Holdings:
        # Leases first: a document that is labelled between the two reads then shows in both,
        # rather than in neither.
        keys = Contents(corpus)
        pipeline = self._redis.pipeline(transaction=False)
        clock, stored, flags = pipeline.time().hgetall(keys.leases).get(keys.states).execute()
        now = _seconds(clock)
        leases = _open(stored, now)
        lapsed = [serial for serial in map(int, stored) if serial not in leases]
        return Holdings(now, States(flags), leases, lapsed)

    def take(
        self,
        corpus: Corpus,
        leases: Mapping[int, Lease],
        since: Holdings,
        audit: State = State.AUDIT,
    ) -> bool:
        """Grant or renew all of these, or none if one is no longer to be had.

        Documents that are newly leased for the audit get the flag `audit`.
        """
        self._primary.check_disk()
        keys = Contents(corpus)
        flat: list[int | bytes | str] = []
        for serial, lease in leases.items():
            action = "renew" if serial in since.leases else "new"
            flat += serial, _encoded(lease), action
        arguments = keys.leases, keys.states, since.now, 8 - audit.bit_length(), *flat
        return not flat or bool(self._redis.eval(_TAKE, 2, *arguments))

    def drop(self, corpus: Corpus, serials: Sequence[int]) -> None:
        if serials:
            self._primary.check_disk()
            self._redis.hdel(Contents(corpus).leases, *serials)

    def audit_reaches(self, corpus: Corpus) -> dict[int, Reach]:
        stored = self._redis.hgetall(Contents(corpus).reaches) if corpus.favoured else {}
        return {int(serial): _reach(encoded) for serial, encoded in stored.items()}

    def put_audit_reaches(self, corpus: Corpus, reaches: Mapping[int, Reach]) -> None:
        encoded = {serial: msgspec.json.encode(reach) for serial, reach in reaches.items()}
        self._put(corpus, Contents(corpus).reaches, encoded)

    def offer_times(self, corpus: Corpus) -> dict[int, float]:
        """When each document was last leased for screening."""
        stored = self._redis.hgetall(Contents(corpus).offers)
        return {int(serial): float(time) for serial, time in stored.items()}

    def put_offer_time(self, corpus: Corpus, serials: Sequence[int], time: float) -> None:
        self._put(corpus, Contents(corpus).offers, dict.fromkeys(serials, time))

    def _put(self, corpus: Corpus, key: str, fields: Mapping[int, object]) -> None:
        if fields:
            self._primary.check_disk()
            flat = chain.from_iterable(fields.items())
            self._redis.eval(_PUT_UNLESS_DELETED, 2, key, Contents(corpus).states, *flat)

    def _still_open(self, stored: dict[bytes, bytes]) -> dict[int, Lease]:
        return _open(stored, _seconds(self._redis.time())) if stored else {}


def _seconds(clock: tuple[int, int]) -> float:
    seconds, microseconds = clock
    return seconds + microseconds / 1e6


def _encoded(lease: Lease) -> bytes:
    fields = msgspec.structs.asdict(lease)
    if lease.strategy == REVIEW:
        fields |= {"expires": 0, "review_expires": lease.expires}
    return msgspec.json.encode(fields)


def _lease(encoded: bytes) -> Lease:
    stored = _stored(encoded)
    if stored.review_expires:
        return msgspec.structs.replace(stored, expires=stored.review_expires)
    return stored


def _open(stored: dict[bytes, bytes], now: float) -> dict[int, Lease]:
    leases = [(int(serial), _lease(encoded)) for serial, encoded in stored.items()]
    leases.sort(key=lambda pair: pair[1].position)
    return {serial: lease for serial, lease in leases if lease.expires > now}
