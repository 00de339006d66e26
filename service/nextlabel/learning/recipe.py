"""The settings of the method. The defaults are the paper's, where it gives one."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Recipe:
    min_frequency: int | None = None
    bigrams: bool = True
    stop_words: bool = True
    negation: bool = True
    edge_weight: Literal["binary", "idf"] = "binary"
    c: float = 0.15
    alpha: float = 0.85
    mu: float = 1.0

    def cutoff(self, n_documents: int) -> int:
        """How often a term must occur. The paper's 4 would leave a small corpus with no terms."""
        return self.min_frequency or min(4, 1 + n_documents // 100)

    @property
    def indexing(self) -> tuple[object, ...]:
        """The settings that an index depends on: when one changes, it must be built again."""
        return self.min_frequency, self.bigrams, self.stop_words, self.negation, self.edge_weight
