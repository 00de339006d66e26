"""What a goal is: a strategy, a design for the audit, a rule for deciding, and advice."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.goals.project import Project
from nextlabel.learning.models.model import Model
from nextlabel.learning.models.predictor import Cut

MIN_GAIN = 0.005
MIN_RECALL = 0.2


@dataclass(frozen=True)
class Criteria:
    """What a caller asks of a model before stopping. A goal uses those that apply to it."""

    min_gain: float = MIN_GAIN  # more labels are worth it while they add this much
    min_recall: float = MIN_RECALL  # of every class


@dataclass(frozen=True)
class Stopping:
    advice: Literal["too_early", "continue", "stop"]
    reason: str
    recent_labels: int | None = None
    changed: float | None = None
    gain: float | None = None


EXHAUSTED = Stopping("stop", "Every document that can be offered has a label.")


@dataclass(frozen=True)
class Assessment:
    stopping: Stopping
    figures: object = None  # a dataclass of the goal's own evidence


@dataclass(frozen=True)
class Goal(ABC):
    kind: ClassVar[str]
    has_target: ClassVar[bool] = False
    level_name: ClassVar[str | None] = None  # "precision", "recall" or "accuracy"
    usual_level: ClassVar[float | None] = None

    strategy: ClassVar[str] = "auto"  # the one that runs when a caller asks for `auto`
    audit_share: ClassVar[float] = 0.1  # the default of the setting `audit_share`
    favours_target: ClassVar[bool] = False  # whether `audit_rates` favours its class
    # Whether its figures are of the corpus's own documents, rather than of new texts. A test set
    # then cannot replace the audit, and the strategy must be free to take from the audit's pool.
    is_about_corpus: ClassVar[bool] = False
    # Whether labels are ordered by their leases. People may post one lease sorted by class.
    needs_lease_order: ClassVar[bool] = False
    # Whether its figures may leave out the newest labels. Not if they count the labels, certify
    # a level, or describe a threshold that predictions use.
    may_lag: ClassVar[bool] = False

    target: int = 0  # the column of its class, if it has one
    level: float | None = None  # the wanted precision, recall or accuracy

    def audit_rates(self, model: Model, rows: Ints) -> Floats:
        """(rows,): in proportion to these, the audit draws from its pool."""
        return np.ones(len(rows))

    def cut(self, project: Project) -> Cut | None:
        """The rule for predictions, if it is not to give the likeliest label."""
        return None

    @abstractmethod
    def assess(self, project: Project, criteria: Criteria) -> Assessment:
        """The advice on stopping, and its evidence. The project's model already has the `cut`."""
