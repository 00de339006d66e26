"""Reading the documents of a corpus into shards: here, or each on a worker of the cluster."""

import math
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice

import numpy as np

from nextlabel.learning.arrays import Ints
from nextlabel.learning.index.shards import Shards
from nextlabel.learning.text.tokens import TokenisedTexts
from nextlabel.loop.indexing import embeddings
from nextlabel.loop.service import Service
from nextlabel.settings import Settings
from nextlabel.store import connection
from nextlabel.store.records import Corpus

_SHARD_SIZE = 25_000_000  # as in `Corpus.size`
_TEXT_READ = 4_000_000  # characters to hold at a time


def read(
    service: Service, corpus: Corpus, serials: Ints, first: int, *, is_remote: bool
) -> Shards[TokenisedTexts]:
    """Of the documents from position `first` on."""
    wanted = serials[first:]
    min_shards = max(1, math.ceil((corpus.added_size if first else corpus.size) / _SHARD_SIZE))
    embedding = 0.9 if corpus.embeddings else 0  # its share of the work; reading is half the rest

    def report(progress: float) -> None:
        service.jobs.report(corpus, round(progress, 2))

    if service.cluster and is_remote:
        report(0)
        settings = service.settings
        needed = Settings(redis_url=settings.redis_url, embedding_models=settings.embedding_models)
        return service.cluster.spread(partial(_read_on_worker, needed, corpus), wanted, min_shards)
    vectors = embeddings.of_corpus(
        service, corpus, serials.tolist(), first, lambda x: report(embedding * x)
    )

    def texts() -> Iterator[str]:
        for count, batch in _batches(service, corpus, wanted):
            report(embedding + (1 - embedding) / 2 * count / len(wanted))
            yield from batch

    unread = texts()
    shards = []
    for part in np.array_split(np.arange(len(wanted)), max(1, min(min_shards, len(wanted)))):
        shard_vectors = None if vectors is None else vectors[part]
        shards.append(TokenisedTexts.of(islice(unread, len(part)), shard_vectors))
    return Shards(shards)


def _read_on_worker(settings: Settings, corpus: Corpus, serials: Ints) -> TokenisedTexts:
    service = _connected(settings)
    texts = [text for _, batch in _batches(service, corpus, serials) for text in batch]
    by_serial = dict(zip(serials.tolist(), texts, strict=True))
    return TokenisedTexts.of(texts, embeddings.of_documents(service, corpus, by_serial))


def _batches(service: Service, corpus: Corpus, serials: Ints) -> Iterator[tuple[int, list[str]]]:
    """Texts, each time with the number that came before."""
    step = max(1, min(connection.CHUNK, _TEXT_READ * corpus.documents // (1 + corpus.characters)))
    for start in range(0, len(serials), step):
        some = serials[start : start + step].tolist()
        found = service.truth.documents(corpus, some)
        # One that has just been deleted keeps a blank row, which is never offered.
        yield start, [found[serial].text if serial in found else "" for serial in some]


_connected = cache(Service.connect)
