"""Finding a rare class: `relevant` beside ASReview's default model."""

import json
import math
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import common
from nextlabel.learning import Index, Labels, Model, Recipe, select
from nextlabel.learning.selection.strategies import Options

BATCH, RECALL = 10, 0.95
REVIEW = "screening_kitchenham"
# One real review is little to go by, so others are made in its proportions.
MADE = "subj", "amazon_dvd", "banking77", "zh_waimai"
ASREVIEW = Path(sys.prefix) / "asreview/bin/python", Path(__file__).with_name("asreview_peer.py")


@dataclass(frozen=True)
class Pile:
    name: str
    texts: list[str]
    relevant: np.ndarray
    seeds: Sequence[int]  # one for each run
    recall: float | None = None  # at which to stop

    @classmethod
    def of_review(cls, data: Path, name: str, seeds: Sequence[int]) -> "Pile":
        rows = common.read(data, name)
        relevant = np.array([row["label"] == "included" for row in rows])
        return cls(name, [row["text"] for row in rows], relevant, seeds)

    @classmethod
    def mixed(cls, name: str, sought: list[str], others: list[str], seeds: Sequence[int]) -> "Pile":
        texts = sought + others
        order = np.random.default_rng(0).permutation(len(texts))  # or ties would go to the sought
        return cls(name, [texts[at] for at in order], order < len(sought), seeds)

    @property
    def starts(self) -> list[list[int]]:
        """For each run, one document of each class."""
        return [
            [int(rng.choice(np.flatnonzero(side))) for side in (self.relevant, ~self.relevant)]
            for rng in map(np.random.default_rng, self.seeds)
        ]


def asreview(piles: Sequence[Pile]) -> list[list[dict]]:
    """The runs of each pile: see asreview_peer.py."""
    tasks = [
        {
            "texts": pile.texts,
            "relevant": (pile.relevant * 1).tolist(),
            "batch": BATCH,
            "starts": pile.starts,
            "recall": pile.recall,
        }
        for pile in piles
    ]
    with TemporaryDirectory() as folder:  # it leaves a cache file where it runs
        runs = subprocess.check_output(ASREVIEW, input=json.dumps(tasks), text=True, cwd=folder)
    return json.loads(runs)


def piles(data: Path) -> Iterator[Pile]:
    yield Pile.of_review(data, REVIEW, range(20))
    for name in MADE:
        rows = common.read(data, name)
        sought = [row["text"] for row in rows if row["label"] == rows[0]["label"]][:45]
        others = [row["text"] for row in rows if row["label"] != rows[0]["label"]][:1657]
        yield Pile.mixed(name, sought, others, range(5))


def screen(pile: Pile) -> list[list[int]]:
    recipe = Recipe.of()
    index = Index.build(pile.texts, recipe)
    relevant = pile.relevant
    orders = []
    for start in pile.starts:
        seen = np.array(start)
        model = Model.fit(index, recipe, Labels.of(seen, relevant[seen] * 1, 2))
        while relevant[seen].sum() < RECALL * relevant.sum():
            # `relevant` trains its own rankers, so the classifier needs no further fit.
            model = replace(model, labels=Labels.of(seen, relevant[seen] * 1, 2))
            batch = select(model, np.arange(len(relevant)), BATCH, "relevant", Options(target=1))
            seen = np.concatenate([seen, batch.rows])
        orders.append(seen.tolist())
    return orders


def work_saved(relevant: np.ndarray, order: list[int]) -> float:
    """In percent of the pile, against reading it in random order (Cohen et al. 2006)."""
    read = 1 + np.searchsorted(np.cumsum(relevant[order]), math.ceil(RECALL * relevant.sum()))
    return 100 * (RECALL - read / len(relevant))


def compare(pile: Pile) -> list[list[object]]:
    theirs, ours = (
        np.array([work_saved(pile.relevant, order) for order in orders])
        for orders in ([run["order"] for run in asreview([pile])[0]], screen(pile))
    )
    name, runs = pile.name, len(pile.seeds)

    def row(n: int) -> list[object]:
        means = (f"{each[:n].mean():.1f}" for each in (theirs, ours))
        return [f"`{name}`", f"0 to {n - 1}", *means, common.interval((ours - theirs)[:n], 1)]

    return [row(3), row(runs)] if name == REVIEW else [row(runs)]


def main() -> None:
    data = common.arguments(__doc__).parse_args().data
    with ProcessPoolExecutor() as pool:
        rows = [row for some in pool.map(compare, piles(data)) for row in some]
    header = ["Pile", "Seeds", "ASReview", "`relevant`", "Lead"]
    common.publish("screening", common.table(header, rows))


if __name__ == "__main__":
    main()
