"""The settings of the method, and the presets that give them their defaults."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from nextlabel.learning.index.settings import IndexSettings
from nextlabel.learning.index.views import AnyView, DefaultView
from nextlabel.learning.index.views.terms import Presence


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
    def indexing(self) -> IndexSettings:
        return IndexSettings(
            self.min_frequency,
            self.bigrams,
            self.stop_words,
            self.negation,
            self.edge_weight,
            4 if self.is_paper else 2,
            self.is_paper,
            self.is_paper,
        )

    @property
    def views(self) -> tuple[type[AnyView], ...]:
        return (Presence,) if self.is_paper else get_args(DefaultView)

    def cutoff(self, n_documents: int) -> int:
        return self.indexing.cutoff(n_documents)


_SHARED: dict[str, Any] = {"min_frequency": None, "bigrams": True, "negation": True, "mu": 1.0}
PRESETS = {
    "default": Recipe("default", stop_words=False, edge_weight="idf", c=5.0, alpha=0.7, **_SHARED),
    "paper": Recipe("paper", stop_words=True, edge_weight="binary", c=0.15, alpha=0.85, **_SHARED),
}
