"""`classify`: a classifier for new texts that is good at every class.

docs/how-it-works/stopping.md gives the reasons for its advice.
"""

import json
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from nextlabel.learning.goals.base import EXHAUSTED, Assessment, Criteria, Goal, Stopping
from nextlabel.learning.goals.project import Project
from nextlabel.learning.quality.stopping import hindsight, skill
from nextlabel.learning.quality.stopping.hindsight import Hindsight
from nextlabel.learning.quality.stopping.skill import Skill
from nextlabel.learning.quality.wording import there_are

FEWEST_LABELS, FEWEST_A_CLASS = 200, 5
_FEWEST_IN_PART = 50  # labels. A model can settle on a part that it knows nothing of
_LEAST_SKILL = 0.1  # the share of the baseline's mistakes that a model must avoid
_MOST_NAMED = 5  # classes in a reason


@dataclass(frozen=True)
class Figures:
    doubling_gain: float | None = None
    weak_classes: list[str] = field(default_factory=list)
    suggested: dict[str, str] | None = None


@dataclass(frozen=True)
class Objection:
    """Why not to stop, whatever the gain."""

    reason: str
    suggested: dict[str, str] | None  # a goal that may fit better
    weak_classes: list[str] = field(default_factory=list)


class Classify(Goal):
    kind = "classify"
    may_lag = True

    def assess(self, project: Project, criteria: Criteria) -> Assessment:
        if project.is_exhausted:
            return Assessment(EXHAUSTED, Figures())
        if why := _why_too_early(project):
            return Assessment(Stopping("too_early", why), Figures())

        past = _hindsight(project)
        sought = _sought(project)
        stopping = _by_gain(project, past.gain, criteria.min_gain)
        objection = None
        if sought is not None:
            objection = _looks_like_search(project.class_names[sought])
        elif stopping.advice == "stop":  # only then are the cross-validation's fits worth it
            measured = _skill(project)
            objection = _audit_is_lopsided(project) or _no_skill(project, measured)
            objection = objection or _weak_classes(project, measured, criteria.min_recall)
        if not objection:
            return Assessment(stopping, Figures(past.gain))
        stopping = replace(stopping, advice="continue", reason=objection.reason)
        return Assessment(stopping, Figures(past.gain, objection.weak_classes, objection.suggested))


def fewest_labels(n_classes: int) -> int:
    """For any advice."""
    return max(FEWEST_LABELS, FEWEST_A_CLASS * n_classes)


def _why_too_early(project: Project) -> str | None:
    n = len(project.times)
    fewest = fewest_labels(len(project.class_names))
    if n < fewest:
        return f"It takes {fewest:,} labels to tell, and {there_are(n)}."
    if (own := int(project.is_own_label.sum())) < _FEWEST_IN_PART:
        return f"It takes {_FEWEST_IN_PART} labels of these documents to tell, and they have {own}."
    if not project.open_rows.any():
        return "The documents that have no label are still being indexed."
    if np.count_nonzero(project.model.classifier.counts >= FEWEST_A_CLASS) >= 2:
        return None
    # A search can yield little but its own class, or hardly any of it.
    if project.model.is_informed and _sought(project) is not None:
        return None
    return f"It takes {FEWEST_A_CLASS} labels of each of two classes to tell. Search for more."


def _hindsight(project: Project) -> Hindsight:
    def look_back() -> Hindsight:
        return hindsight.of(
            project.model,
            project.refit,
            project.order,
            np.flatnonzero(project.open_rows),
            project.unseen,
            propagate=project.propagate,
        )

    return project.cached("hindsight", Hindsight, look_back)


def _sought(project: Project) -> int | None:
    """The labels of all parts together show whether there was a search."""
    return _hindsight(project.whole or project).sought


def _skill(project: Project) -> Skill:
    measure = partial(skill.of, project.model, project.refit, propagate=project.propagate)
    return (project.whole or project).cached("skill", Skill, measure)


def _by_gain(project: Project, doubling_gain: float, min_gain: float) -> Stopping:
    n = len(project.times)
    earlier = min(project.curve, key=lambda point: abs(point.labels - 3 * n // 4))
    recent = n - earlier.labels
    why = (
        f"Going from {n // 2:,} labels to {n:,} added about {_points(doubling_gain)} points of "
        f"accuracy, and the last {recent:,} added {_points(earlier.gain)}. "
        f"Stopping is advised when both fall below {100 * min_gain:g}."
    )
    has_settled = max(doubling_gain, earlier.gain) < min_gain
    return Stopping(
        advice="stop" if has_settled else "continue",
        reason=why,
        recent_labels=recent,
        changed=earlier.changed,
        gain=earlier.gain,
    )


def _looks_like_search(name: str) -> Objection:
    find = {"kind": "find", "class": name}
    why = (
        f"The labels look like a search for {name!r}, as `relevant` makes, and this goal cannot "
        f"tell when a search is over. To be told that, {_patch(find)}. For a classifier of that "
        f"class, {_patch({'kind': 'detect', 'class': name})}."
    )
    return Objection(why, find)


def _audit_is_lopsided(project: Project) -> Objection | None:
    if project.accuracy or not len(project.design.ahead):
        return None
    why = (
        "Accuracy has settled, but the batches had filters, and the audit says too little of the "
        "other documents. Lease batches of those too, or ask with the same filter."
    )
    return Objection(why, None)


def _no_skill(project: Project, measured: Skill) -> Objection | None:
    names = project.class_names
    commonest = " and ".join(repr(names[column]) for column in measured.commonest)
    if 1 - measured.accuracy >= (1 - _LEAST_SKILL) * (1 - measured.baseline):
        why = f"The model is hardly better than always answering {commonest or 'no class'}."
        others = [column for column in range(len(names)) if column not in measured.commonest]
        if not others:
            return Objection(why, None)
        name = names[max(others, key=lambda column: project.model.classifier.counts[column])]
        detect = {"kind": "detect", "class": name}
        why += (
            f" If the aim is a classifier for {name!r}, {_patch(detect)}. "
            f"If it is to read those documents, {_patch({'kind': 'find', 'class': name})}."
        )
        return Objection(why, detect)

    accuracy, baseline = project.accuracy, project.baseline
    if accuracy and baseline and accuracy.estimate <= baseline.estimate:
        why = (
            f"The held-out labels do not show that the model, at {accuracy.estimate:.0%}, is "
            f"better than always giving the commonest label, at {baseline.estimate:.0%}. "
            "There may be too few of them yet."
        )
        return Objection(why, None)
    return None


def _weak_classes(project: Project, measured: Skill, min_recall: float) -> Objection | None:
    counts = project.model.classifier.counts
    recalls = np.where(counts < FEWEST_A_CLASS, 0, measured.recalls)
    weakest_first = np.argsort(recalls, kind="stable")
    weak = weakest_first[recalls[weakest_first] < min_recall].tolist()
    if not weak:
        return None

    def described(column: int) -> str:
        name, n = project.class_names[column], int(counts[column])
        if n < FEWEST_A_CLASS:
            return f"{name!r} has {n} of the {FEWEST_A_CLASS} labels that it needs"
        return f"it finds about {recalls[column]:.0%} of {name!r}"

    faults = [described(column) for column in weak[:_MOST_NAMED]]
    if len(weak) > _MOST_NAMED:
        faults.append(f"and `goal.weak_classes` lists {len(weak) - _MOST_NAMED:,} more")
    name = project.class_names[max(weak, key=lambda column: counts[column])]
    detect = {"kind": "detect", "class": name}
    why = (
        f"Accuracy has settled, but the model is not good at every class: {'; '.join(faults)}. "
        "Search for more examples of such a class, or merge it into another. To accept the model "
        f"as it is, ask with `min_recall=0`. If {name!r} is what matters, {_patch(detect)}."
    )
    return Objection(why, detect, [project.class_names[column] for column in weak])


def _patch(goal: dict[str, str]) -> str:
    return f"PATCH the corpus with {json.dumps({'goal': goal}, ensure_ascii=False)}"


def _points(gain: float) -> str:
    return f"{100 * max(0, gain):.2f}"
