"""Whether labelling can stop, and why, in words for a lead.

The API's reasons also tell a program what to send. The page has its steps for that.
"""

from collections.abc import Callable
from dataclasses import dataclass

from nextlabel.api.status.filters import in_words
from nextlabel.api.status.overview import Overview
from nextlabel.errors import quoted
from nextlabel.learning.goals import classify, detect
from nextlabel.learning.quality.audit.survey import FEWEST_HELD_OUT
from nextlabel.learning.quality.wording import counted, percent
from nextlabel.loop.reports.progress import Progress

_HEADLINES = {"stop": "Yes", "continue": "Not yet", "too_early": "Too early to tell"}
_MOST_NAMED = 3


@dataclass(frozen=True)
class Verdict:
    advice: str
    headline: str
    reason: str
    is_statement: bool  # whether the reason is one to quote in a paper


def of(overview: Overview, progress: Progress) -> Verdict:
    advice, kind = progress.stopping.advice, overview.goal["kind"]
    is_exhausted = not overview.remaining.count
    own_words = None if is_exhausted else _BY_KIND[kind](overview, progress)
    if is_exhausted and advice == "too_early":
        own_words = "No document is on offer, so the model has nothing to learn from."
    is_statement = kind == "find" and advice == "stop" and not is_exhausted
    return Verdict(advice, _HEADLINES[advice], own_words or progress.stopping.reason, is_statement)


def _classify(overview: Overview, progress: Progress) -> str | None:
    goal = overview.goal
    fewest = classify.fewest_labels(len(progress.classes))
    if progress.labels < fewest:
        return _too_few(overview, progress, fewest)
    if weak := goal["weak_classes"]:
        names = [quoted(name) for name in weak[:_MOST_NAMED]]
        if len(weak) > _MOST_NAMED:
            names.append(counted(len(weak) - _MOST_NAMED, "other class", "other classes"))
        return f"Accuracy has settled, but the model seldom recognises {in_words(names)}."
    if not goal["suggested"]:
        return None
    if goal["suggested"]["kind"] == "find":
        return (
            f"The labels look like a search for {quoted(goal['suggested']['class'])}, and this "
            "goal cannot tell when a search is over."
        )
    return "The model is hardly better than always giving the commonest label."


def _detect(overview: Overview, progress: Progress) -> str | None:
    goal = overview.goal
    if progress.labels < detect.FEWEST_LABELS:
        return _too_few(overview, progress, detect.FEWEST_LABELS)
    if goal["threshold"] is not None and not progress.accuracy:
        return "The model has to be measured first."
    if progress.stopping.advice == "continue" and goal["more_labels"]:
        return _to_confirm(f"a precision of {percent(goal['wanted'])}", goal["more_labels"])
    return None


def _find(overview: Overview, progress: Progress) -> str | None:
    goal = overview.goal
    if progress.stopping.advice == "continue":
        return f"The labels do not yet show that {percent(goal['wanted'])} have been found."
    if not goal["found"]:
        return f"No document of {quoted(goal['class'])} has been found yet."
    if not goal["recall"]:
        return "No label has come from a batch that nextlabel ranked yet."
    return None


def _complete(overview: Overview, progress: Progress) -> str | None:
    goal = overview.goal
    if not goal["accuracy"]:
        return "The model has to be measured first." if progress.audit < FEWEST_HELD_OUT else None
    if goal["certified"]:
        return f"Even the low end of the accuracy's interval reaches {percent(goal['wanted'])}."
    return _to_confirm(f"an accuracy of {percent(goal['wanted'])}", goal["more_labels"])


def _too_few(overview: Overview, progress: Progress, fewest: int) -> str:
    if progress.labels + overview.remaining.count < fewest:
        rest = counted(overview.remaining.count, "remaining document")
        return f"This corpus is too small for advice on stopping. Label its {rest}."
    return f"Advice starts at {fewest:,} labels, so it takes {fewest - progress.labels:,} more."


def _to_confirm(level: str, more_labels: int) -> str:
    return f"Confirming {level} should take about {counted(more_labels, 'more label')}."


# Each gives None where the API's own reason is plain enough.
_BY_KIND: dict[str, Callable[[Overview, Progress], str | None]] = {
    "classify": _classify,
    "detect": _detect,
    "find": _find,
    "complete": _complete,
}
