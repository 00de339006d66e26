"""The settings of the method, and the presets that give them their defaults."""

from dataclasses import dataclass, replace
from typing import Any, Literal


@dataclass(frozen=True)
class Recipe:
    preset: Literal["default", "paper"]
    min_frequency: int | None
    bigrams: bool
    stop_words: bool
    negation: bool
    edge_weight: Literal["binary", "idf"]
    c: float
    alpha: float
    mu: float

    @staticmethod
    def of(preset: str = "default", **settings: Any) -> "Recipe":
        return replace(PRESETS[preset], **settings)

    @property
    def is_paper(self) -> bool:
        return self.preset == "paper"

    @property
    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "preset"}

    @property
    def indexing(self) -> tuple[object, ...]:
        """The settings that an index depends on: when one changes, it must be built again."""
        return self.min_frequency, self.bigrams, self.stop_words, self.negation, self.edge_weight

    def cutoff(self, n_documents: int) -> int:
        """How often a term must occur. The usual cut-off would leave a small corpus no terms."""
        return self.min_frequency or min(4 if self.is_paper else 2, 1 + n_documents // 100)


_SHARED: dict[str, Any] = {"min_frequency": None, "bigrams": True, "negation": True, "mu": 1.0}
PRESETS = {
    "default": Recipe("default", stop_words=False, edge_weight="idf", c=5.0, alpha=0.7, **_SHARED),
    "paper": Recipe("paper", stop_words=True, edge_weight="binary", c=0.15, alpha=0.85, **_SHARED),
}
