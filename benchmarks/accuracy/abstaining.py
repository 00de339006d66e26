"""At 500 chosen labels: how well confidence is calibrated, and what `min_confidence` buys."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import common
from benchmarks.accuracy.protocol import BATCH, ROUNDS, SEEDS, TUNED_ON, TWELVE
from nextlabel.learning import Index, Labels, Recipe
from nextlabel.learning.quality import simulation
from nextlabel.learning.quality.simulation import Step

DOCUMENTS, NEW_TEXTS = 4000, 1500
MIN_CONFIDENCES = 0.7, 0.8, 0.9, 0.95


class Predicted(NamedTuple):
    """The new texts' probabilities for each seed, and their true classes."""

    plain: list[np.ndarray]
    propagated: list[np.ndarray]
    classes: np.ndarray


def run_corpus(data: Path, name: str) -> Predicted:
    rows = common.read(data, name)[: NEW_TEXTS + DOCUMENTS]
    texts = [row["text"] for row in rows]
    everything = common.truth(rows)
    index = Index.build(texts[NEW_TEXTS:], Recipe.of())
    truth = Labels(everything.task, np.arange(len(index)), everything.targets[NEW_TEXTS:])
    features = index.features_of(texts[:NEW_TEXTS])
    found = Predicted([], [], everything.targets.indices[:NEW_TEXTS])
    for seed in SEEDS:
        *_, model = simulation.models(
            index, Recipe.of(), truth, "auto", seed=seed, batch=BATCH, rounds=ROUNDS
        )
        found.plain.append(model.predict_new(features))
        found.propagated.append(model.predict_new(features, propagate=True))
    return found


def calibration_error(by_seed: list[np.ndarray], classes: np.ndarray) -> str:
    steps = [Step.of_likeliest(BATCH * ROUNDS, each, classes) for each in by_seed]
    errors = [100 * step.calibration_error for step in steps]
    return f"{np.mean(errors):.1f} ({min(errors):.1f} to {max(errors):.1f})"


def line(name: str, found: Predicted) -> list[str]:
    probabilities = np.concatenate(found.plain)
    confidence = probabilities.max(axis=1)
    is_right = probabilities.argmax(axis=1) == np.tile(found.classes, len(SEEDS))
    cells = [
        f"`{name}`" + (" †" if name in TUNED_ON else ""),
        calibration_error(found.plain, found.classes),
        calibration_error(found.propagated, found.classes),
        f"{100 * is_right.mean():.1f} ({100 * confidence.mean():.1f})",
    ]
    for least in MIN_CONFIDENCES:
        is_answered = confidence >= least
        accuracy = f"{100 * is_right[is_answered].mean():.1f}" if is_answered.any() else "–"
        cells.append(f"{accuracy} on {is_answered.mean():.0%}")
    return cells


def main() -> None:
    data = common.arguments(__doc__).parse_args().data
    header = ["Corpus", "Calibration error", "With `propagate`", "Accuracy (mean confidence)"]
    header += [f"At {least}" for least in MIN_CONFIDENCES]
    lines = [line(name, run_corpus(data, name)) for name in TWELVE]
    common.publish("abstaining", common.table(header, lines))


if __name__ == "__main__":
    main()
