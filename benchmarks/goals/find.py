"""The `find` goal, in whole projects: does it stop with its recall, and how much is left unread?

The peer is ASReview's default model, stopped by buscarpy. A pile's own labels answer for people.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from benchmarks import common
from benchmarks.projects import service
from benchmarks.screening import BATCH, RECALL, Pile, asreview
from nextlabel.learning.quality.evaluation import wilson
from nextlabel.learning.quality.stopping import recall
from tests.support.client import Client

REVIEWS = "adhd", "beta_blockers", "estrogens", "kitchenham", "ppi", "triptans"
REVIEW_SEEDS = range(3)
PICTURED = "screening_kitchenham"
# A corpus, how many to take of each class that is sought, and the size of the pile.
MADE = {
    "Easy: spam": ("sms_spam", {"spam": 40}, 500),
    "News of sport": ("agnews", {"Sports": 25}, 400),
    "Common: questions about people": ("trec6", {"HUM": 100}, 400),
    "Chinese complaints": ("zh_waimai", {"negative": 40}, 300),
    "Hard: offensive tweets": ("offensive", {"offensive": 40}, 250),
    "A tenth on another subject": ("banking77", {"card_arrival": 54, "exchange_rate": 6}, 500),
}
MADE_SEEDS = {RECALL: range(12), 0.8: range(12, 15), 1: range(15, 18)}


@dataclass(frozen=True)
class Run:
    """Of one project, at its first advice to stop."""

    recall: float
    unread: float
    held: tuple[bool, ...] = ()  # whether the interval held the truth: at a random time, and then
    progress: dict | None = None


def made(data: Path, name: str, seeds: range) -> Iterator[Pile]:
    """Each seed draws another pile."""
    corpus, counts, size = MADE[name]
    everything = common.read(data, corpus)
    for seed in seeds:
        rows = [everything[at] for at in np.random.default_rng(seed).permutation(len(everything))]
        sought = []
        for label, count in counts.items():
            sought += [row["text"] for row in rows if row["label"] == label][:count]
        others = [row["text"] for row in rows if row["label"] not in counts][: size - len(sought)]
        yield Pile.mixed(name, sought, others, [seed])


def could_stop(pile: Pile, finds: list[int], n_read: int) -> bool:
    """Whether the test is near to passing. /progress refits models, and is asked only then."""
    read = np.diff([0, *range(2, n_read, BATCH), n_read])
    reading = recall.Reading(read, np.array(finds), read > 2, len(pile.texts) - n_read)
    return sum(finds) / (sum(finds) + recall.most_missed(reading, 0.13)) >= pile.recall


def project(api: Client, pile: Pile, start: list[int], rng: np.random.Generator) -> Run:
    documents = [{"id": str(at), "text": text} for at, text in enumerate(pile.texts)]
    goal = {"kind": "find", "class": "yes", "recall": pile.recall}
    api.register(documents, classes=["no", "yes"], goal=goal)
    look = rng.integers(2, len(documents) // (2 * BATCH))  # a batch in the first half of the pile
    batch, finds, n_read, held = start, [], 0, []
    while True:
        labels = [{"id": str(at), "label": "yes" if pile.relevant[at] else "no"} for at in batch]
        api.post("/corpora/c/labels", {"labels": [each | {"annotator": "a"} for each in labels]})
        finds.append(int(pile.relevant[batch].sum()))
        n_read += len(batch)
        if len(finds) == look or could_stop(pile, finds, n_read):
            progress = api.get("/corpora/c/progress")
            truth = sum(finds) / pile.relevant.sum()
            is_over = progress["stopping"]["advice"] == "stop"
            if (interval := progress["goal"]["recall"]) and (is_over or len(finds) == look):
                held.append(interval["low"] <= truth <= interval["high"])
            if is_over:
                api.call("DELETE", "/corpora/c")
                return Run(truth, 1 - n_read / len(documents), (held[0], held[-1]), progress)
        batch = [int(id_) for id_ in api.leased("a", n=BATCH)]


def compare(api: Client, piles: Sequence[Pile]) -> tuple[list[Run], list[Run]]:
    """Our runs, and the peer's."""
    ours, theirs = [], []
    for pile, runs in zip(piles, asreview(piles), strict=True):
        for seed, start, run in zip(pile.seeds, pile.starts, runs, strict=True):
            ours.append(project(api, pile, start, np.random.default_rng(seed)))
            found = pile.relevant[run["order"][: run["stop"]]].sum()
            theirs.append(Run(found / pile.relevant.sum(), 1 - run["stop"] / len(pile.texts)))
    return ours, theirs


def row(name: str, wanted: float, ours: list[Run], theirs: list[Run]) -> list[object]:
    def cells(runs: list[Run]) -> list[str]:
        recalls = np.array([run.recall for run in runs])
        reached = f"{np.sum(recalls >= wanted)} of {len(runs)} ({100 * recalls.min():.0f})"
        return [reached, f"{100 * np.mean([run.unread for run in runs]):.0f}"]

    leads = [100 * (a.unread - b.unread) for a, b in zip(ours, theirs, strict=True)]
    cells_of_row = [name, *cells(ours), *cells(theirs), common.interval(leads, 0)]
    print(*cells_of_row, sep=" | ", flush=True)
    return cells_of_row


def coverage(name: str, runs: list[Run]) -> list[object]:
    intervals = [wilson(hits, len(runs)) for hits in np.sum([run.held for run in runs], axis=0)]
    cells = [
        f"{each.estimate:.0%} ({100 * each.low:.0f} to {100 * each.high:.0f})" for each in intervals
    ]
    return [name, len(runs), *cells]


def draw(pile: Pile, progress: dict, path: Path) -> None:
    goal = progress["goal"]
    read, found = zip(*((point["read"], point["found"]) for point in goal["curve"]), strict=True)
    size, total = len(pile.texts), pile.relevant.sum()
    figure, axis = plt.subplots(figsize=(8, 3.8), layout="constrained")
    axis.axvspan(goal["read"], size, color="#0072b2", alpha=0.07, linewidth=0)
    axis.plot(read, found, color="#0072b2", label="The goal's curve")
    axis.plot([0, size], [0, total], "--", color="#888888", label="Reading at random")
    axis.plot(read[-1], found[-1], "o", color="#0072b2")
    note = f"stop: {goal['found']} of {total} found,\n{goal['unread']:,} left unread"
    axis.annotate(note, (read[-1], found[-1]), (10, -16), textcoords="offset points")
    axis.set(xlabel="Papers read", ylabel="Relevant papers found", xlim=(0, size), ylim=(0, None))
    axis.spines[["top", "right"]].set_visible(False)
    axis.legend(loc="lower right", frameon=False)
    figure.savefig(path, dpi=90)


def publish(name: str, rows: list[list[object]]) -> None:
    header = ["Pile", "Reached (least)", "Unread", "ASReview: reached", "Unread", "Lead in unread"]
    common.publish(name, common.table(header, rows))


def reviews(api: Client, data: Path) -> list[Run]:
    rows, all_ours, all_theirs = [], [], []
    for name in REVIEWS:
        pile = replace(Pile.of_review(data, f"screening_{name}", REVIEW_SEEDS), recall=RECALL)
        ours, theirs = compare(api, [pile])
        rows.append(
            row(f"`{name}`: {pile.relevant.sum()} in {len(pile.texts):,}", RECALL, ours, theirs)
        )
        all_ours += ours
        all_theirs += theirs
        if pile.name == PICTURED:
            draw(pile, ours[0].progress, common.IMAGES / "find-curve.png")
            print(ours[0].progress["stopping"], ours[0].progress["goal"])
    publish("find-reviews", [*rows, row("**All**", RECALL, all_ours, all_theirs)])
    return all_ours


def others(api: Client, data: Path) -> list[Run]:
    rows, totals = [], {wanted: ([], []) for wanted in MADE_SEEDS}
    for name, (wanted, seeds) in product(MADE, MADE_SEEDS.items()):
        piles = [replace(pile, recall=wanted) for pile in made(data, name, seeds)]
        ours, theirs = compare(api, piles)
        totals[wanted][0].extend(ours)
        totals[wanted][1].extend(theirs)
        if wanted == RECALL:
            title = f"{name}: {piles[0].relevant.sum()} in {len(piles[0].texts)}"
            rows.append(row(title, wanted, ours, theirs))
    rows += [row(f"**All, for {wanted:.0%}**", wanted, *runs) for wanted, runs in totals.items()]
    publish("find-made", rows)
    return [run for ours, _ in totals.values() for run in ours]


def main() -> None:
    data = common.arguments(__doc__).parse_args().data
    with service() as api:
        runs = {"Made piles": others(api, data), "Reviews": reviews(api, data)}
    rows = [coverage(name, some) for name, some in runs.items()]
    header = ["Piles", "Projects", "At a random time", "At the first `stop`"]
    common.publish("find-coverage", common.table(header, rows))


if __name__ == "__main__":
    main()
