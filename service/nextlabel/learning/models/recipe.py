"""A preset with values for all its settings, and the registry of presets."""

from dataclasses import dataclass
from typing import Any, Literal

from nextlabel.learning.index.settings import IndexSettings
from nextlabel.learning.index.views.base import View
from nextlabel.learning.models import default, paper
from nextlabel.learning.models.preset import Preset

PRESETS = {"default": default.PRESET, "paper": paper.PRESET}

_SHARED_DEFAULTS: dict[str, Any] = {
    "min_frequency": None,
    "bigrams": True,
    "negation": True,
    "mu": 1.0,
}


@dataclass(frozen=True)
class Recipe:
    """docs/reference/settings.md describes the settings. Their names are stored with a corpus."""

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
        """The preset's defaults, but for these settings."""
        defaults = {"preset": preset, **_SHARED_DEFAULTS, **PRESETS[preset].defaults}
        return Recipe(**defaults | settings)

    @property
    def method(self) -> Preset:
        """The object that `preset` names."""
        return PRESETS[self.preset]

    @property
    def is_paper(self) -> bool:
        """For users' programs only. nextlabel itself asks `method` what to do."""
        return self.method is paper.PRESET

    @property
    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "preset"}

    @property
    def views(self) -> tuple[type[View], ...]:
        return self.method.views

    @property
    def indexing(self) -> IndexSettings:
        return IndexSettings(
            min_frequency=self.min_frequency,
            bigrams=self.bigrams,
            stop_words=self.stop_words,
            negation=self.negation,
            edge_weight=self.edge_weight,
            usual_min_frequency=self.method.usual_min_frequency,
            words_only=self.method.words_only,
            compares_by_graph=self.method.compares_by_graph,
        )

    def cutoff(self, n_documents: int) -> int:
        """How often a term must occur in a corpus of this size."""
        return self.indexing.cutoff(n_documents)
