"""The settings that an index depends on. When one changes, the index must be built again."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class IndexSettings:
    min_frequency: int | None
    bigrams: bool
    stop_words: bool
    negation: bool
    edge_weight: Literal["binary", "idf"]

    # The preset fixes these.
    usual_min_frequency: int
    words_only: bool  # whether signs are left out of the terms, and bigrams stay within a clause
    compares_by_graph: bool  # whether documents are alike by their edges, or by their features

    def cutoff(self, n_documents: int) -> int:
        """How often a term must occur. The usual cut-off would leave a small corpus no terms."""
        return self.min_frequency or min(self.usual_min_frequency, 1 + n_documents // 100)
