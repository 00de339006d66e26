"""Whole projects through the service, in which a corpus's own labels answer for the annotator."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nextlabel.api import create_app
from nextlabel.settings import Settings
from nextlabel.store.embedded import Server
from tests.support.client import Client


@contextmanager
def service() -> Iterator[Client]:
    with TemporaryDirectory() as folder:
        server = Server(Path(folder), durable=False)
        server.start()
        try:
            yield Client.of_app(create_app(Settings(redis_url=server.url, background_size=10**9)))
        finally:
            server.stop()


class Project:
    def __init__(self, api: Client, rows: list[dict], seed: int, **options: object) -> None:
        self.api = api
        self.seed = seed
        self.answers = {str(row["id"]): row["label"] for row in rows}
        options.setdefault("classes", sorted(set(self.answers.values())))
        api.register(rows, **options)

    def teach(self, answers: list[dict]) -> None:
        self.api.answer(*(each for each in answers if str(each["id"]) in self.answers))

    def label(self, ids: list[str]) -> None:
        labels = [{"id": id_, "label": self.answers[id_], "annotator": "a"} for id_ in ids]
        self.api.post("/corpora/c/labels", {"labels": labels})

    def label_batch(self, n: int, *, is_leased: bool = True, **options: str) -> None:
        choose = partial(self.api.leased, "a") if is_leased else self.api.selected
        self.label(choose(n=n, seed=self.seed, **options))

    def progress(self) -> dict:
        return self.api.get("/corpora/c/progress")

    def predict(self, rows: list[dict]) -> list[dict]:
        return self.api.post("/predict", {"texts": [row["text"] for row in rows]})["items"]

    def accuracy(self, test: list[dict]) -> float:
        pairs = zip(self.predict(test), test, strict=True)
        return np.mean([item["label"] == row["label"] for item, row in pairs])


def in_parallel(function: Callable, data: Path, jobs: Sequence[tuple]) -> list:
    """`function(data, *job)` for each job."""
    with ProcessPoolExecutor() as pool:
        return list(pool.map(partial(function, data), *zip(*jobs, strict=True)))


def holds(interval: dict, truth: float) -> bool:
    return interval["low"] - 1e-9 <= truth <= interval["high"] + 1e-9


def width(interval: dict) -> float:
    return interval["high"] - interval["low"]


def share_of(outcomes: Sequence[bool]) -> str:
    return f"{np.mean(outcomes):.0%} of {len(outcomes):,}" if len(outcomes) else "–"
