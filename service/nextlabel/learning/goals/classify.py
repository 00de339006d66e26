"""`classify`: a classifier that is good at every class."""

import numpy as np

from nextlabel.learning.goals.base import EXHAUSTED, Assessment, Goal, Project, Stopping

FEWEST_LABELS, FEWEST_A_CLASS = 200, 5


class Classify(Goal):
    kind = "classify"

    def assess(self, project: Project, min_gain: float) -> Assessment:
        return Assessment(_advise(project, min_gain))


def _advise(project: Project, min_gain: float) -> Stopping:
    n = len(project.times)
    if project.is_exhausted:
        return EXHAUSTED
    fewest = max(FEWEST_LABELS, FEWEST_A_CLASS * len(project.class_names))
    if n < fewest:
        return Stopping("too_early", f"It takes {fewest:,} labels to tell, and there are {n:,}.")
    if np.count_nonzero(project.model.classifier.counts >= FEWEST_A_CLASS) < 2:
        why = f"It takes {FEWEST_A_CLASS} labels of each of two classes to tell. Search for more."
        return Stopping("too_early", why)
    earlier = min(project.curve, key=lambda point: abs(point.labels - 3 * n // 4))
    why = (
        f"The last {n - earlier.labels:,} labels changed {earlier.changed:.1%} of the predictions, "
        f"for a gain of about {100 * earlier.gain:.1f} points. "
        f"Stopping is advised when that gain falls below {100 * min_gain:g}."
    )
    evidence = why, n - earlier.labels, earlier.changed, earlier.gain
    return Stopping("stop" if earlier.gain < min_gain else "continue", *evidence)
