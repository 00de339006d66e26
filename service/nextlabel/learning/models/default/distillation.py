"""From a teacher's answers to its student, and to how far it is trusted before any label.

The student is a ridge regression like the classifier, fitted to the answers' scores.
"""

from dataclasses import replace

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.index import Index
from nextlabel.learning.index.teachers import Answers, Student, Teacher
from nextlabel.learning.models import kernel
from nextlabel.learning.models.default import guessing, ridge
from nextlabel.learning.models.preset import MOST_WEIGHTS, TrainingSet
from nextlabel.learning.task import Task

USUAL_TRUST = 0.9
USUAL_SHARE = 0.6
_C = 5.0
_BOLDNESS = 1.3  # on the student's guesses, which the ridge's penalty leaves too close to the mean
_MOST_ANSWERS = 20_000  # that a student learns from
_SAMPLE = 1000  # documents, on which a teacher's mean is measured
_LEAST_SPREAD = 0.05


def distil(
    index: Index, task: Task, name: str, answers: Answers, withheld: Ints | None = None
) -> Teacher:
    """`index` has no teachers. The student does not learn from the `withheld` rows."""
    withheld = answers.rows[:0] if withheld is None else np.unique(withheld)
    is_withheld = np.isin(answers.rows, withheld)
    studied = answers[np.flatnonzero(~is_withheld)]
    unstudied = answers[np.flatnonzero(is_withheld)]
    sample = studied.sample(kernel.MOST_LABELS if task.has_many_classes else _MOST_ANSWERS)
    features = index.features(sample.rows)
    scores = task.kind.answer_scores(sample.probabilities)
    mean = arrays.column_means(scores)
    centred = scores - mean
    student = _fit_student(index, task, features, scores)

    some = arrays.evenly_spaced(len(sample), guessing.MOST_ANSWERS)
    unseen = unstudied.sample(guessing.MOST_ANSWERS)
    predictability = guessing.predictability(
        guessing.evidence_within(features[some], centred[some]),
        guessing.evidence_beyond(
            student.guesses(index.features(unseen.rows)),
            task.kind.answer_scores(unseen.probabilities),
        ),
    )
    # The credit is the part of the answers that is not noise. Only what varies can be noise, so a
    # rule that always names one class keeps all of it.
    varying_part = _mean_square(centred) / max(_mean_square(scores), 1e-6)
    credit = 1 - (1 - predictability) * varying_part
    # A student that can tell nothing guesses the mean answer, if that speaks for the whole corpus.
    coverage = len(studied) / max(1, len(index) - len(withheld))
    fallback = (1 - predictability) * coverage * mean
    student = Student(
        student.columns,
        predictability * student.weights,
        predictability * student.intercepts + fallback,
    )
    teacher = Teacher(
        name=name,
        task=task,
        answers=studied,
        withheld=unstudied,
        student=student,
        centre=np.zeros(task.n_classes, np.float32),
        scale=1,
        share=USUAL_SHARE * credit**2,
        trust=USUAL_TRUST * credit,
        gives_no_class=not task.kind.answer_decisions(scores).any(axis=1).all(),
    )
    return _standardised(teacher, index, scores)


def _fit_student(index: Index, task: Task, features: Features, scores: Floats) -> Student:
    """`scores` is (texts, classes). The views are weighed by how well they tell its decisions."""
    counts = features.column_counts()
    most = min(MOST_WEIGHTS // max(1, task.n_classes), int(np.count_nonzero(counts)))
    columns = np.sort(arrays.top(counts, most))
    features = features.keep_columns(columns)
    examples = TrainingSet(
        features=features,
        layout=index.layout.keep_columns(columns),
        targets=task.kind.answer_decisions(scores).astype(np.float32),
        is_label=np.ones(len(scores), bool),
        task=task,
        pool=features[:0],
    )
    sample = arrays.evenly_spaced(len(scores), ridge.EXACT)
    inverse, factors, _ = ridge.condition(examples.part(sample), _C)

    mean = arrays.column_means(scores)
    targets = _BOLDNESS * (scores - mean)
    is_exact = len(sample) == len(scores)
    duals = inverse @ targets if is_exact else ridge.solve(examples, factors, targets, _C)
    weights = examples.basis(factors).transpose_dot(duals)
    return Student(columns, weights, mean + ridge.INTERCEPT_VARIANCE * duals.sum(axis=0))


def _standardised(teacher: Teacher, index: Index, scores: Floats) -> Teacher:
    """With columns that are centred on the corpus, and as long on average as its share says.

    A teacher that nearly always gives one class may still rank the texts well, by small margins.
    """
    rows = arrays.evenly_spaced(len(index), _SAMPLE)
    centre = arrays.column_means(teacher.scores(index.features(rows), teacher.answers.among(rows)))
    spread = max(_LEAST_SPREAD, _mean_square(scores - centre) ** 0.5) if len(scores) else 1
    return replace(teacher, centre=centre, scale=teacher.share**0.5 / spread)


def _mean_square(scores: Floats) -> float:
    """Of the rows' lengths."""
    return float(np.vdot(scores, scores)) / max(1, len(scores))
