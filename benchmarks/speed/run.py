"""What the groups of targets share: the tweets, the peers' process, the floors and the tables."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from statistics import median

from benchmarks import common
from benchmarks.speed import bare
from benchmarks.speed.rig import Connection, Timing, as_file, rig, tweets, typical

ALL_TWEETS = 100_000
_LAST_COLUMNS = "Target", "Floors"


@dataclass(frozen=True)
class Tweets:
    folder: Path
    size: int

    def rows(self, n_classes: int) -> list[dict]:
        return tweets(self.folder, n_classes)[: self.size]

    def scaled(self, labels: int) -> int:
        """As large a share of these tweets as `labels` is of them all."""
        return labels * self.size // ALL_TWEETS


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def figure(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"


class Run:
    def __init__(self, data: Tweets, peers: Executor) -> None:
        self.tweets = data
        self._peers = peers
        self._rows: list[dict[str, str]] = []
        self._profiles: dict[str, str] = {}

    def peer(self, function: Callable[..., float], *arguments: object) -> float:
        return self._peers.submit(function, self.tweets, *arguments).result()

    @cached_property
    def request_floor(self) -> float:
        """The seconds of a request to a bare route."""
        with rig(workers=1) as on, bare.serving(on.redis("truth").url) as url:
            on.create("default")
            on.upload(as_file([{"id": "1", "text": "So that there is a version to read."}]))
            return typical(partial(Connection(url), "GET", "/"))

    def record(
        self,
        cells: Mapping[str, str],
        target: str,
        *,
        is_met: bool,
        floors: float | None,
        profile: Callable[[], str],
    ) -> None:
        """Add a row to this group's table. `profile` is called only if the target is missed."""
        row = {**cells, "Target": target if is_met else f"{target}, **missed**"}
        if floors:
            row["Floors"] = figure(floors)
        print(*row.values(), sep=" | ", flush=True)
        self._rows.append(row)
        if not is_met and row["Work"] not in self._profiles:
            self._profiles[row["Work"]] = profile()

    def record_timing(
        self, timing: Timing, profile: Callable[[], str], floor: float | None = None
    ) -> None:
        ours, ratios = median(timing.ours), timing.ratios
        spread = f" ({min(ratios):.2g} to {max(ratios):.2g})" if len(ratios) > 1 else ""
        cells = {
            "Work": timing.work,
            "nextlabel": duration(ours),
            "Against": f"{timing.against}: {duration(median(timing.theirs))}",
            "Ratio": figure(median(ratios)) + spread,
        }
        floors = ours / floor if floor else None
        self.record(cells, f"{timing.bar:g}", is_met=timing.is_met, floors=floors, profile=profile)

    def publish(self, name: str, notes: Sequence[str] = ()) -> None:
        """Write the rows that were recorded since the last call. A trial only prints them."""
        columns = dict.fromkeys(column for row in self._rows for column in row)
        header = sorted(columns, key=lambda column: column in _LAST_COLUMNS)
        parts = [common.table(header, ([row.get(c, "") for c in header] for row in self._rows))]
        if self._profiles:
            parts.append(common.table(["Missed", "Profile"], self._profiles.items()))
        text = "\n\n".join([*parts, *notes, f"Measured on {common.machine()}."])
        if self.tweets.size == ALL_TWEETS:
            common.publish(name, text)
        else:
            print(text, end="\n\n")
        self._rows, self._profiles = [], {}
