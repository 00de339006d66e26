"""Each goal's own curve, as a chart."""

from collections.abc import Callable

from nextlabel.api.status.chart import Axis, Chart, Dot
from nextlabel.learning.quality.evaluation import Interval
from nextlabel.loop.reports.progress import Progress

_WIDEST = 0.5  # a precision with a wider interval rests on a handful of labels


def _classify(progress: Progress) -> Chart:
    line = [_banded(point.labels, point.accuracy) for point in progress.curve if point.accuracy]
    axes = Axis("Labels learnt from"), Axis("Accuracy", is_share=True)
    return Chart(*axes, line, level=progress.baseline)


def _detect(progress: Progress) -> Chart:
    goal = progress.goal
    dots = {
        point.threshold: _banded(point.recall.estimate, point.precision)
        for point in goal["curve"]
        if point.recall and point.precision
        if point.precision.high - point.precision.low <= _WIDEST
        or point.threshold == goal["threshold"]
    }
    axes = Axis("Recall", is_share=True), Axis("Precision", is_share=True)
    return Chart(*axes, [*dots.values()], level=goal["wanted"], marker=dots.get(goal["threshold"]))


def _find(progress: Progress) -> Chart:
    goal = progress.goal
    line = [Dot(point.read, point.found) for point in goal["curve"]]
    return Chart(Axis("Read"), Axis("Found"), line, marker=Dot(goal["read"], goal["found"]))


def _complete(progress: Progress) -> Chart:
    goal = progress.goal
    line = [Dot(point.by_people, point.expected_accuracy) for point in goal["curve"]]
    axes = Axis("Labelled by people"), Axis("Accuracy of the whole corpus", is_share=True)
    return Chart(*axes, line, level=goal["wanted"], marker=line[0] if line else None)


def _banded(x: float, y: Interval) -> Dot:
    return Dot(x, y.estimate, (y.low, y.high))


_BY_KIND: dict[str, Callable[[Progress], Chart]] = {
    "classify": _classify,
    "detect": _detect,
    "find": _find,
    "complete": _complete,
}


def of(progress: Progress) -> Chart | None:
    """None until there is a line to draw."""
    chart = _BY_KIND[progress.goal["kind"]](progress)
    return chart if len(chart.line) >= 2 else None
