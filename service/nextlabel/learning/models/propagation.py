"""What propagation is: refining a classifier's answers with the help of unlabelled documents."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self, TypeAlias

from nextlabel.learning.arrays import Floats, Sparse
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.graph import Graph
from nextlabel.learning.index.index import Index
from nextlabel.learning.models.classifier import Classifier
from nextlabel.learning.task import Labels, Task

Refit: TypeAlias = Callable[[Labels], Classifier]  # trains a classifier on only these labels


@dataclass(frozen=True)
class Propagation(ABC):
    """It leaves a score for each term, so that any text can be predicted with no other at hand."""

    READS_KNOWN: ClassVar[bool] = False  # whether a text's own label changes its probabilities

    scores: Floats  # (terms, classes)
    weight: float  # on the scores of a text's terms
    kept: float  # on the text's own scores, from the classifier
    offsets: Floats  # (classes,)
    alpha: float | None = None  # the weight that the graph got, which a model file leaves out

    @classmethod
    @abstractmethod
    def fit(
        cls,
        index: Index,
        classifier: Classifier,
        labels: Labels,
        word_priors: Floats | None,
        alpha: float,
        refit: Refit,
    ) -> Self:
        """`word_priors` is (unigrams, classes), if any word has one."""

    @abstractmethod
    def probabilities(
        self,
        task: Task,
        graph: Graph,
        features: Features,
        classifier: Classifier,
        known: Labels | None,
    ) -> Floats:
        """(texts, classes).

        `known` has the labels of any of these texts, with their positions for its rows.
        """

    def blend(self, terms: Sparse, own_scores: Floats) -> Floats:
        """(texts, classes), from (texts, terms) and (texts, classes)."""
        from_terms = terms @ self.scores
        blended: Floats = self.weight * from_terms + self.kept * own_scores + self.offsets
        return blended
