"""Whole teams through the service: do the intervals for reliability and the ceiling hold?"""

from collections import defaultdict
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks import common
from benchmarks.label_quality.noise import sample, with_slips
from benchmarks.projects import service
from tests.support.client import Client

CORPORA, SIZES, TEAMS = ("subj", "trec6"), (3, 5, 3, 2, 4), 130
POOL, BATCHES, BATCH = 1000, 15, 50
GOOD, CARELESS, TEAMS_WITHOUT_OVERLAP = 0.97, 0.55, 20


class Team:
    """They take turns to lease batches. `skills` is how often each is right."""

    def __init__(
        self, api: Client, data: Path, skills: list[float], overlap: float, seed: int
    ) -> None:
        rng = np.random.default_rng(seed)
        texts, self.truth = sample(data, CORPORA[seed % len(CORPORA)], POOL, rng)
        self.api = api
        self.skills = {f"a{at}": skill for at, skill in enumerate(skills)}
        said = {who: with_slips(self.truth, skill, rng) for who, skill in self.skills.items()}
        rows = [{"id": at, "text": text} for at, text in enumerate(texts)]
        api.register(rows, settings={"overlap_share": overlap})
        # In no fixed order, or a second opinion would always come from the same colleague.
        for who in rng.permutation(np.resize(list(said), BATCHES)).tolist():
            self.post(api.leased(who, n=BATCH, strategy="margin"), said[who], annotator=who)

    def post(self, ids: list[str], classes: np.ndarray, **more: object) -> None:
        labels = [{"id": id_, "label": int(classes[int(id_)]), **more} for id_ in ids]
        self.api.post("/corpora/c/labels", {"labels": labels})

    def decide(self, n: int, **params: str) -> None:
        """A lead decides the top of the review list."""
        if items := self.api.get("/corpora/c/review", limit=n, **params)["items"]:
            self.post([item["id"] for item in items], self.truth, annotator="lead", final=True)

    def reliabilities(self) -> list[tuple[dict | None, float]]:
        found = {each["annotator"]: each for each in self.api.every("/corpora/c/annotators")}
        return [(found[who]["reliability_interval"], skill) for who, skill in self.skills.items()]

    def noise(self) -> dict:
        return self.api.get("/corpora/c/progress")["label_noise"]

    def ceiling(self) -> tuple[dict | None, float]:
        labelled = self.api.every("/corpora/c/documents", state="labelled")
        right = [int(d["label"]) == self.truth[int(d["id"])] for d in labelled if d["audit"]]
        return self.noise()["ceiling"], np.mean(right)


def row(title: str, figures: list[tuple[dict | None, float]]) -> list[object]:
    given = [(i["low"], i["estimate"], i["high"], truth) for i, truth in figures if i]
    if not given:
        return [title, f"0 of {len(figures)}", *"–––"]
    low, estimate, high, truth = 100 * np.array(given).T
    held = f"{np.mean((low <= truth) & (truth <= high)):.0%}"
    bias, width = common.interval(estimate - truth, 1), f"{np.mean(high - low):.1f}"
    return [title, f"{len(given)} of {len(figures)}", held, bias, width]


def teams(data: Path) -> None:
    found = defaultdict(list)
    with service() as api:
        for seed, size in zip(range(TEAMS), cycle(SIZES)):
            rng = np.random.default_rng([seed, size])
            team = Team(api, data, rng.uniform(0.6, 0.99, size).tolist(), 0.3, seed)
            who = "Two annotators" if size == 2 else "Three to five"
            found[f"{who}: the ceiling"].append(team.ceiling())
            found[f"{who}: reliability"] += team.reliabilities()
            team.decide(50, kind="suspect")
            found[f"{who}: reliability, after 50 suspects"] += team.reliabilities()
            team.decide(int(rng.integers(10, 100)))
            found[f"{who}: reliability, after the top too"] += team.reliabilities()
            api.call("DELETE", "/corpora/c")
    header = ["Figure", "Given", "Held the truth", "Bias", "Width"]
    common.publish("teams", common.table(header, [row(*each) for each in sorted(found.items())]))


def warnings(data: Path) -> None:
    rows = []
    with service() as api:
        for third in CARELESS, GOOD:
            n_warned = 0
            for seed in range(TEAMS_WITHOUT_OVERLAP):
                n_warned += bool(Team(api, data, [GOOD, GOOD, third], 0, seed).noise()["warning"])
                api.call("DELETE", "/corpora/c")
            rows.append([f"{third:.0%}", f"{n_warned} of {TEAMS_WITHOUT_OVERLAP}"])
    common.publish("warnings", common.table(["The third is right", "Teams warned"], rows))
