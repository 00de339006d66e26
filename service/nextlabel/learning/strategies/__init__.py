"""The registry of strategies. It feeds validation, `/strategies`, the docs and a contract test."""

from nextlabel.learning.strategies import gradient, network, sampling, uncertainty, variance
from nextlabel.learning.strategies.base import Options, Strategy, highest

__all__ = ["COLD_START", "DEFAULT", "STRATEGIES", "Options", "Strategy"]

DEFAULT = "auto"
COLD_START = "representative"

_PAPER = "Wu and Ostendorf (2013)"

STRATEGIES = {
    "auto": Strategy(
        variance.auto,
        summary="The batch that would teach the most about the documents that are most in doubt.",
        when="Unless you have a reason for another: any number of classes, any size of batch.",
        source="Variance reduction in a Gaussian process; see docs/methods.md",
    ),
    "margin": Strategy(
        highest(uncertainty.margin),
        summary="The documents whose two likeliest classes are closest.",
        when="When selection must be quickest. Its batches are less varied than auto's.",
        source="Settles' lecture on active learning (2012)",
    ),
    "bng": Strategy(
        network.bng,
        summary="Batch network gain: uncertain documents, like many others and unlike each other.",
        when="Batches of any size on a few classes. It favours long texts.",
        source=f"{_PAPER}, equation 8",
        options=("mu",),
    ),
    "entropy": Strategy(
        highest(uncertainty.entropy),
        summary="The documents whose predicted class is least certain.",
        when="A few classes. It is at least as accurate as bng, and does not favour long texts.",
        source=f"{_PAPER}, equation 7",
    ),
    "mgl": Strategy(
        highest(gradient.mgl),
        summary="The largest gradient, were the class that propagation decides on the true one.",
        when="A few balanced classes, with a lexicon. It favours long texts.",
        source=f"{_PAPER}, equation 5",
    ),
    "mgl_soft": Strategy(
        highest(gradient.mgl_soft),
        summary="The largest gradient, with propagation's whole distribution for the label.",
        when="For comparison only: it does worse than random.",
        source=f"{_PAPER}, equation 6",
    ),
    "egl": Strategy(
        highest(gradient.egl),
        summary="The largest gradient that the classifier expects, over all classes.",
        when="In place of mgl where propagation is poor, as with uneven classes.",
        source=f"{_PAPER}, section IV-B",
    ),
    "graph_cut": Strategy(
        network.graph_cut,
        summary="Batch network gain with no regard to uncertainty.",
        when="For comparison only: it does about as well as random.",
        source=f"{_PAPER}, section IV-C",
        options=("mu",),
        needs_labels=False,
    ),
    "representative": Strategy(
        sampling.representative,
        summary="Documents that together resemble as much of the corpus as possible.",
        when="The first batch. It stands in for others until labels of two classes exist.",
        source="Greedy facility location on cosines",
        needs_labels=False,
    ),
    "random": Strategy(
        sampling.random,
        summary="A uniform sample of the distinct texts.",
        when="As a baseline, or to draw a test set.",
        source=f"{_PAPER}, the baseline",
        needs_labels=False,
    ),
}
