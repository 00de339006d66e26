"""Finding a rare class: `relevant` beside ASReview's default model."""

import json
import math
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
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


def piles(data: Path) -> Iterator[tuple[str, list[str], np.ndarray, int]]:
    """A name, texts, which of them are relevant, and the number of runs."""
    rows = common.read(data, REVIEW)
    relevant = np.array([row["label"] == "included" for row in rows])
    yield REVIEW, [row["text"] for row in rows], relevant, 20
    for name in MADE:
        rows = common.read(data, name)
        sought = [row["text"] for row in rows if row["label"] == rows[0]["label"]][:45]
        others = [row["text"] for row in rows if row["label"] != rows[0]["label"]][:1657]
        texts = sought + others
        order = np.random.default_rng(0).permutation(len(texts))  # or ties would go to the sought
        yield name, [texts[at] for at in order], order < len(sought), 5


def screen(texts: list[str], relevant: np.ndarray, starts: list[list[int]]) -> list[list[int]]:
    recipe = Recipe.of()
    index = Index.build(texts, recipe)
    orders = []
    for start in starts:
        seen = np.array(start)
        while relevant[seen].sum() < RECALL * relevant.sum():
            model = Model.fit(index, recipe, Labels.of(seen, relevant[seen] * 1, 2))
            batch = select(model, np.arange(len(texts)), BATCH, "relevant", Options(target=1))
            seen = np.concatenate([seen, batch.rows])
        orders.append(seen.tolist())
    return orders


def work_saved(relevant: np.ndarray, order: list[int]) -> float:
    """In percent of the pile, against reading it in random order (Cohen et al. 2006)."""
    read = 1 + np.searchsorted(np.cumsum(relevant[order]), math.ceil(RECALL * relevant.sum()))
    return 100 * (RECALL - read / len(relevant))


def compare(name: str, texts: list[str], relevant: np.ndarray, runs: int) -> list[list[object]]:
    starts = [
        [int(rng.choice(np.flatnonzero(side))) for side in (relevant, ~relevant)]
        for rng in map(np.random.default_rng, range(runs))
    ]
    task = {"texts": texts, "relevant": (relevant * 1).tolist(), "batch": BATCH, "starts": starts}
    with TemporaryDirectory() as folder:  # it leaves a cache file where it runs
        peer = subprocess.check_output(ASREVIEW, input=json.dumps(task), text=True, cwd=folder)
    theirs, ours = (
        np.array([work_saved(relevant, order) for order in orders])
        for orders in (json.loads(peer), screen(texts, relevant, starts))
    )

    def row(n: int) -> list[object]:
        means = (f"{each[:n].mean():.1f}" for each in (theirs, ours))
        return [f"`{name}`", f"0 to {n - 1}", *means, common.interval((ours - theirs)[:n], 1)]

    return [row(3), row(runs)] if name == REVIEW else [row(runs)]


def main() -> None:
    data = common.arguments(__doc__).parse_args().data
    with ProcessPoolExecutor() as pool:
        rows = [row for some in pool.map(compare, *zip(*piles(data), strict=True)) for row in some]
    header = ["Pile", "Seeds", "ASReview", "`relevant`", "Lead"]
    common.publish("screening", common.table(header, rows))


if __name__ == "__main__":
    main()
