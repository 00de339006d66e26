"""Making, keeping and finding the index of a corpus, which has up to two layers.

The base learns the columns, and has rows for the documents that it learnt from. A few more
documents only get rows, in a second layer that is quick to make. `Edit.revise` says which is due.
"""

import hashlib
import threading
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
from cachetools import LRUCache, cached
from msgspec import structs

from nextlabel.learning import Index, Recipe
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.index.familiarity import Familiarity
from nextlabel.learning.index.matrix import Matrix
from nextlabel.learning.index.rows import Rows
from nextlabel.learning.quality.audit import sampling_plan
from nextlabel.loop.indexing import backlog, pinning, reading, workers
from nextlabel.loop.indexing.pinning import Sources
from nextlabel.loop.service import Service
from nextlabel.store.cache.derived import Kind, Slot
from nextlabel.store.cache.packing import pack
from nextlabel.store.records import Corpus, State

_KEPT_KEYS = 4_000_000  # by a process, in 32 MB


@dataclass(frozen=True)
class Build:
    index: Index
    serials: Ints  # of each row, ascending
    digest: str  # equal for builds that have the same rows and columns
    sources: Sources  # the corpus may have other encoders by now
    familiarity: Familiarity

    def rows(self, serials: Ints) -> Ints:
        """The row of each document, or −1 for one that came after this build."""
        if not len(self.serials) or self.serials[-1] == len(self.serials) - 1:  # none is deleted
            return np.where(serials < len(self.serials), serials, -1)
        rows = np.searchsorted(self.serials, serials)
        return np.where(self.serials.take(rows, mode="clip") == serials, rows, -1)

    def random_keys(self, corpus: Corpus, draw: str) -> Floats:
        """(documents,), read-only."""
        return _random_keys(self, f"{draw} {corpus.origin}")


@cached(
    LRUCache(_KEPT_KEYS, getsizeof=len), lambda build, draw: (build.digest, draw), threading.Lock()
)
def _random_keys(build: Build, draw: str) -> Floats:
    keys = sampling_plan.random_keys(build.index.digests, draw)
    keys.flags.writeable = False
    return keys


@dataclass(frozen=True)
class Layer:
    """Its matrix has only its own rows. Everything else covers the layer below too."""

    rows: Rows
    serials: Ints
    digest: str
    revision: int
    is_remote: bool  # and so the matrix is on the cluster, and not here


@dataclass(frozen=True)
class Base:
    columns: Index  # with no rows
    layer: Layer
    sources: Sources
    familiarity: Familiarity


BASE = Kind("base", Base)
ADDITION = Kind("addition", Layer)


def recipe(corpus: Corpus) -> Recipe:
    return Recipe.of(corpus.preset, **corpus.settings)


def is_quick(service: Service, corpus: Corpus) -> bool:
    """Whether so little is left to make that a request can wait for it."""
    limit = service.settings.background_size
    is_little = corpus.size <= limit or (corpus.added_size <= limit and _has_base(service, corpus))
    return is_little and backlog.seems_empty(service, corpus)


def first_unbuilt(service: Service, corpus: Corpus) -> int:
    """The serial number from which the next build reads the documents."""
    return corpus.base.next_serial if _has_base(service, corpus) else 0


def find_current(service: Service, corpus: Corpus) -> Build | None:
    """The build of these very documents, or of later ones."""
    while not (build := _find(service, corpus)):
        # A layer that was made again since this process loaded it may have another digest.
        if not any(service.derived.unload_if_replaced(Slot(corpus, k)) for k in (BASE, ADDITION)):
            break
    return build


def find_newest(service: Service, corpus: Corpus) -> Build | None:
    """The newest build that there is, even if documents have changed since."""
    if not (base := service.derived.find_newest(Slot(corpus, BASE), _cluster_address(service))):
        return None
    added = service.derived.find_newest(Slot(corpus, ADDITION), base.layer.digest)
    return (added and _assemble(service, corpus, base, added)) or _assemble(service, corpus, base)


def is_stored(service: Service, corpus: Corpus) -> bool:
    """Whether any process would find it."""
    base, added = (service.derived.stamp(Slot(corpus, kind)) for kind in (BASE, ADDITION))
    if not (base and base.serves(_cluster_address(service), corpus.base.revision)):
        return False
    is_current = max(base.version, added.version if added else 0) >= corpus.revision
    return is_current and not (service.cluster and not find_current(service, corpus))


def build_now(service: Service, corpus: Corpus) -> Build:
    """Like `find_current`, but it makes whatever is missing."""
    derived = service.derived
    address = _cluster_address(service)
    while not (build := find_current(service, corpus)):
        try:
            make = partial(_make_base, service, corpus)
            base = derived.get(Slot(corpus, BASE), address, corpus.base.revision, make)
            layers = [base.layer]
            if base.layer.revision < corpus.revision:
                slot = Slot(corpus, ADDITION)
                add = partial(_make_addition, service, corpus, base)
                layers.append(derived.get(slot, base.layer.digest, corpus.revision, add))
        finally:
            service.jobs.report(corpus, None)
        if not _assemble(service, corpus, base):  # the cluster has lost a matrix
            derived.forget(corpus, BASE, ADDITION)
        elif not _assemble(service, corpus, base, *layers[1:]):
            derived.forget(corpus, ADDITION)
        elif service.cluster and base.layer.is_remote:
            service.cluster.drop(corpus.uid, layers[-1].revision, [x.digest for x in layers])
    return build


def forget(service: Service, corpus: Corpus) -> None:
    service.derived.forget_all(corpus)
    service.vectors.forget(corpus)
    service.jobs.report(corpus, None)
    if service.cluster:
        service.cluster.drop(corpus.uid)


def _has_base(service: Service, corpus: Corpus) -> bool:
    return is_stored(service, structs.replace(corpus, revision=corpus.base.revision))


def _cluster_address(service: Service) -> str:
    """A cached base is valid only for the cluster that it was built on, or for none."""
    return service.settings.dask_scheduler or ""


def _find(service: Service, corpus: Corpus) -> Build | None:
    base = service.derived.find(Slot(corpus, BASE), _cluster_address(service), corpus.base.revision)
    if not base:
        return None
    if base.layer.revision >= corpus.revision:
        return _assemble(service, corpus, base)
    added = service.derived.find(Slot(corpus, ADDITION), base.layer.digest, corpus.revision)
    return _assemble(service, corpus, base, added) if added else None


def _assemble(service: Service, corpus: Corpus, base: Base, *more: Layer) -> Build | None:
    cluster = service.cluster
    layers = [base.layer, *more]
    matrices = []
    for layer in layers:
        if not layer.is_remote:
            matrices.append(layer.rows.matrix)
        elif matrix := cluster and cluster.fetch(corpus.uid, layer.revision, layer.digest):
            matrices.append(matrix)
        else:
            return None
    top = layers[-1]
    rows = replace(top.rows, matrix=reduce(Matrix.extended, matrices))
    index = replace(base.columns, rows=rows)
    return Build(index, top.serials, top.digest, base.sources, base.familiarity)


def _make_base(service: Service, corpus: Corpus) -> tuple[int, Base]:
    present = service.truth.states(corpus).serials(State.PRESENT)
    serials = present[present < corpus.base.next_serial]
    is_remote = workers.are_used(service, corpus)
    sources = pinning.sources(service, corpus)
    readings = reading.read(service, corpus, sources, serials, 0, is_remote=is_remote)
    columns = Index.learn(readings, recipe(corpus))
    familiarity = Familiarity.learn(readings)
    rows = columns.extended(readings).rows
    revision = corpus.base.revision
    of_columns = hashlib.sha256(pack(columns)).hexdigest()
    layer = _finish(service, corpus, Layer(rows, serials, of_columns, revision, is_remote))
    service.derived.forget(corpus, ADDITION)
    backlog.tidy(service, corpus, sources)
    return revision, Base(columns, layer, sources, familiarity)


def _make_addition(service: Service, corpus: Corpus, base: Base) -> tuple[int, Layer]:
    below, columns = base.layer, base.columns
    added = service.truth.states(corpus).serials(State.PRESENT, corpus.base.next_serial)
    serials = np.append(below.serials, added[added < corpus.next_serial])
    first = len(below.serials)
    readings = reading.read(
        service, corpus, base.sources, serials, first, is_remote=below.is_remote
    )
    without_matrix = replace(columns, rows=replace(below.rows, matrix=Matrix.empty()))
    rows = without_matrix.extended(readings).rows
    layer = replace(below, rows=rows, serials=serials, revision=corpus.revision)
    return corpus.revision, _finish(service, corpus, layer)


def _finish(service: Service, corpus: Corpus, layer: Layer) -> Layer:
    """The layer with a digest of its own in place of its parent's, and its matrix stored."""
    contents = pack([layer.digest, layer.revision, layer.serials, layer.rows.digests])
    layer = replace(layer, digest=hashlib.sha256(contents).hexdigest()[:16])
    if not (service.cluster and layer.is_remote):
        return layer
    service.cluster.keep(corpus.uid, layer.revision, layer.digest, layer.rows.matrix)
    return replace(layer, rows=replace(layer.rows, matrix=Matrix.empty()))
