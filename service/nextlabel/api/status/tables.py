"""The rows of the pages' tables, without the figures that rest on too few labels."""

from dataclasses import dataclass
from unicodedata import east_asian_width

from nextlabel.learning.goals.detect import FEWEST_OF_CLASS
from nextlabel.learning.quality.evaluation import Interval
from nextlabel.loop.reports.annotators import Annotator, Team
from nextlabel.loop.reports.figures.confusions import Confusions
from nextlabel.loop.reports.progress import Progress

FEWEST = FEWEST_OF_CLASS  # labels behind a rate of one class, annotator or group
_MOST_IN_MATRIX = 6  # classes. More would not fit a phone
_LETTERS_ACROSS = 32  # the matrix, on a phone
_GOOD_ENOUGH = 0.9  # nobody is marked whose reliability may be this high


@dataclass(frozen=True)
class ClassRow:
    name: str
    labels: int
    share: Interval | None
    precision: Interval | None
    recall: Interval | None
    words: list[str]
    is_weak: bool


def classes(progress: Progress) -> list[ClassRow]:
    """The goal's class and the weak ones come first, and then those with most labels."""
    goal = progress.goal
    weak = set(goal.get("weak_classes", ()))
    predicted = progress.confusions.predicted if progress.confusions else {}
    rows = [
        ClassRow(
            name=each.name,
            labels=each.labels,
            share=each.share,
            precision=each.precision if predicted.get(each.name, 0) >= FEWEST else None,
            recall=each.recall if each.held_out >= FEWEST else None,
            words=each.words,
            is_weak=each.name in weak,
        )
        for each in progress.classes
    ]
    return sorted(rows, key=lambda r: (r.name != goal.get("class"), not r.is_weak, -r.labels))


@dataclass(frozen=True)
class Cell:
    count: int
    share: Interval | None  # of its row


@dataclass(frozen=True)
class MatrixRow:
    name: str
    labels: int
    cells: list[Cell]

    @property
    def fits_column(self) -> bool:
        """Whether its name can head a column on a phone. If not, the row's number does."""
        width = sum(2 if east_asian_width(each) in ("W", "F") else 1 for each in self.name)
        return width * len(self.cells) <= _LETTERS_ACROSS


def matrix(rows: list[ClassRow], confusions: Confusions) -> list[MatrixRow] | None:
    """People's class by the model's, for a single-label corpus. None if it has many classes."""
    if len(rows) > _MOST_IN_MATRIX:
        return None
    mistakes = {(each.label, each.answer): each for each in confusions.items}

    def matrix_row(row: ClassRow) -> MatrixRow:
        labels = confusions.labelled.get(row.name, 0)
        wrong = sum(each.count for each in confusions.items if each.label == row.name)
        cells = []
        for column in rows:
            if column is row:
                cells.append(Cell(labels - wrong, row.recall))
            elif mistake := mistakes.get((row.name, column.name)):
                cells.append(Cell(mistake.count, mistake.share if row.recall else None))
            else:
                cells.append(Cell(0, None))
        return MatrixRow(row.name, labels, cells)

    return [matrix_row(row) for row in rows]


@dataclass(frozen=True)
class AnnotatorRow:
    figures: Annotator
    is_poor: bool


def annotators(team: Team) -> list[AnnotatorRow]:
    """The poor ones come first, and then those with most labels."""
    intervals = [each.reliability_interval for each in team.items if each.reliability_interval]
    rows = [AnnotatorRow(one, is_poor(one.reliability_interval, intervals)) for one in team.items]
    return sorted(rows, key=lambda row: (not row.is_poor, -row.figures.labels))


def is_poor(own: Interval | None, everyones: list[Interval]) -> bool:
    """Whether a reliability's whole interval lies below those of at least half of the others."""
    if not own or own.high >= _GOOD_ENOUGH:
        return False
    n_better = sum(other.low > own.high for other in everyones)
    return n_better >= max(1, (len(everyones) - 1) / 2)
