"""What a model's answers are worth in a simulation."""

from collections.abc import Callable
from dataclasses import dataclass

import click
import numpy as np

from nextlabel.cli.simulate.answers import FileAnswers
from nextlabel.cli.simulate.figures import Curves, Estimate, Trial, labels_saved
from nextlabel.cli.simulate.report import print_row
from nextlabel.cli.simulate.runs import Runs
from nextlabel.learning import Index, Model, distil
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.quality.simulation import examine, split

CURVES = 2  # that a teacher adds to a simulation
_PEOPLE = "People alone"


@dataclass(frozen=True)
class Taught:
    """The accuracy with a teacher, which can be high before the first label."""

    unlabelled: Floats  # (runs,): with no label
    curves: Curves

    def saving(self, labels: Ints, people: Curves) -> tuple[Estimate, int]:
        """As `labels_saved`, but counted from no labels."""
        taught = np.column_stack([self.unlabelled, self.curves.accuracy])
        untaught = np.column_stack([np.zeros_like(self.unlabelled), people.accuracy])
        return labels_saved(np.append(0, labels), taught, untaught)


@dataclass(frozen=True)
class TeacherTrial:
    """One strategy, and the same held-out texts, with and without the answers."""

    columns: list[str]
    strategy: str
    people: Curves
    with_answers: Taught  # the held-out texts have theirs too
    on_new_texts: Taught  # they have none

    @property
    def heading(self) -> str:
        return f"Teacher, with {self.strategy}"

    @property
    def lines(self) -> dict[str, Curves]:
        return {_PEOPLE: self.people} | {name: each.curves for name, each in self._taught.items()}

    @property
    def _taught(self) -> dict[str, Taught]:
        return {"With the answers": self.with_answers, "On new texts": self.on_new_texts}

    def figures(self, labels: Ints) -> dict[str, object]:
        """For the JSON file."""

        def of(taught: Taught) -> dict[str, object]:
            saved, missed = taught.saving(labels, self.people)
            accuracy = taught.curves.accuracy
            return {
                "accuracy_with_no_labels": Estimate.of(taught.unlabelled),
                "mean_accuracy": Estimate.of(accuracy.mean(axis=1)),
                "final_accuracy": Estimate.of(accuracy[:, -1]),
                "labels_saved": saved,
                "runs_short_of_people": missed,
                "accuracy": accuracy.tolist(),
            }

        return {
            "columns": self.columns,
            "strategy": self.strategy,
            "with_answers": of(self.with_answers),
            "on_new_texts": of(self.on_new_texts),
        }

    def print(self, labels: Ints) -> None:
        width = 2 + max(map(len, [self.heading, *self.lines]))
        last = f"At {labels[-1]:,} labels"
        click.echo()
        print_row(
            self.heading.ljust(width), "With no labels", "Mean accuracy", last, "Labels saved"
        )
        print_row(_PEOPLE.ljust(width), "", *_mean_and_final(self.people))
        for name, taught in self._taught.items():
            saved, missed = taught.saving(labels, self.people)
            cells = [Estimate.of(taught.unlabelled).shown(), *_mean_and_final(taught.curves)]
            print_row(name.ljust(width), *cells, saved.shown_as_saving(missed))
        click.echo(
            "\nNew texts have no answers. Labels saved: how much sooner than people alone it"
            "\nreaches their final accuracy."
        )
        if (self.with_answers.unlabelled > self.people.accuracy[:, -1]).all():
            click.echo("The answers beat that with no label. More --labels may show more saved.")


def _mean_and_final(curves: Curves) -> list[str]:
    accuracy = curves.accuracy
    return [Estimate.of(accuracy.mean(axis=1)).shown(), Estimate.of(accuracy[:, -1]).shown()]


def try_out(
    answers: FileAnswers, index: Index, runs: Runs, trial: Trial, advance: Callable[[int], None]
) -> TeacherTrial:
    """Add the answers to the `trial`, whose runs had this `index`."""
    truth = runs.truth
    strategy = trial.first_strategy
    tests = [split(len(index), seed)[0] for seed in range(runs.count)]
    teachers = [
        distil(index, truth.task, "teacher", answers.answers, withheld=test) for test in tests
    ]

    def taught(indexes: list[Index]) -> Taught:
        unlabelled = [
            examine(Model.fit(each, runs.recipe, truth[test[:0]]), truth[test]).accuracy
            for each, test in zip(indexes, tests, strict=True)
        ]
        return Taught(100 * np.array(unlabelled), runs.curves(indexes, strategy, advance))

    return TeacherTrial(
        columns=answers.columns,
        strategy=strategy,
        people=trial.strategies[strategy],
        with_answers=taught([index.with_teachers([each]) for each in teachers]),
        on_new_texts=taught([index.with_teachers([each.without_withheld()]) for each in teachers]),
    )
