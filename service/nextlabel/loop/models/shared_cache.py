"""Values that are computed from a model, shared between processes through Redis."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from nextlabel.learning import Labels
from nextlabel.learning.models.model import ModelCache
from nextlabel.loop.indexing.layers import Build
from nextlabel.loop.models.teaching import TeacherVersion
from nextlabel.store.cache.derived import Derived, Kind, Slot
from nextlabel.store.cache.packing import pack
from nextlabel.store.records import Corpus

T = TypeVar("T")


class SharedCache(ModelCache):
    """A value is computed again when the `basis` changes. `owner` is a prefix for its key."""

    def __init__(self, derived: Derived, corpus: Corpus, owner: str, basis: str) -> None:
        super().__init__()
        self._derived = derived
        self._corpus = corpus
        self._owner = owner
        self._basis = basis

    def get_or_compute(self, name: str, value_type: type[T], compute: Callable[[], T]) -> T:
        slot = Slot(self._corpus, Kind(f"{self._owner}:{name}", value_type))
        fetch = partial(self._derived.get, slot, self._basis, 0, lambda: (0, compute()))
        return super().get_or_compute(name, value_type, fetch)


def digest(
    corpus: Corpus,
    build: Build,
    teachers: Sequence[TeacherVersion],
    words: dict[str, list[int]],
    labels: Labels,
    *more: object,
) -> str:
    """A hash of all that a model learns from. Unlike the version, other writes leave it alone."""
    record = corpus.encode()  # its classes, settings and goal, but not its version
    answers = [(each.basis, each.answers_token) for each in teachers]
    # SciPy's choice of integer type depends on how the matrix was put together.
    classes = labels.targets.indptr.astype(np.int32), labels.targets.indices.astype(np.int32)
    sources = record, build.digest, answers, sorted(words.items()), labels.rows, classes, more
    return hashlib.sha256(pack(sources)).hexdigest()
