"""A service to measure, the data to give it, and a timing with its target."""

import gzip
import http.client
import json
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks import common
from nextlabel.store.embedded import Server
from tests.releases.conftest import installed
from tests.support.processes import Serving

FIRST, BATCH, ROUNDS = 1000, 250, 7  # so that the middle round has 2,000 labels
RELEASE = "6f7c60f"


@dataclass(frozen=True)
class Timing:
    work: str
    against: str
    ours: list[float]
    theirs: list[float]  # as many, or one
    bar: float  # the most that the ratio may be

    @property
    def ratios(self) -> np.ndarray:
        return np.divide(self.ours, self.theirs)

    @property
    def is_met(self) -> bool:
        return median(self.ratios) <= self.bar


def ratio_table(timings: list[Timing]) -> str:
    """Each ratio is the median, with the quartiles."""

    def row(timing: Timing) -> list[str]:
        low, middle, high = np.percentile(timing.ratios, [25, 50, 75])
        ours, theirs = (f"{1000 * median(each):,.0f}" for each in (timing.ours, timing.theirs))
        ratio = f"{middle:.2f} ({low:.2f} to {high:.2f})"
        verdict = f"{timing.bar:g}, {'met' if timing.is_met else 'missed'}"
        return [timing.work, ours, timing.against, theirs, ratio, verdict]

    return common.table(["Work", "ms", "Against", "ms", "Ratio", "Target"], map(row, timings))


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def typical(request: Callable[[], object]) -> float:
    """The seconds of something that is too quick to time once."""
    return median(timed(request) for _ in range(200))


def in_turns(times: int, *sides: Callable[[], float]) -> list[list[float]]:
    """The seconds that each side reports. Taking turns shares out the machine's moods."""
    turns = [[side() for side in sides] for _ in range(times)]
    return [list(seconds) for seconds in zip(*turns, strict=True)]


def tweets(data: Path, n_classes: int) -> list[dict]:
    rows = common.read(data, "tweets_100k")
    if n_classes == 2:
        return [row | {"label": str(row["label"] == "red_heart")} for row in rows]
    return rows


def paired(rows: list[dict], times: int) -> list[dict]:
    """Each tweet joined to `times` others in turn, keeping its own label."""
    return [
        row | {"id": f"{row['id']}.{k}", "text": f"{row['text']} {rows[i - k]['text']}"}
        for k in range(1, times + 1)
        for i, row in enumerate(rows)
    ]


def as_file(rows: Iterable[dict]) -> bytes:
    """Without the labels."""
    documents = ({key: row[key] for key in ("id", "text", "vector") if key in row} for row in rows)
    lines = "\n".join(map(json.dumps, documents))
    return gzip.compress(lines.encode(), 1)


def peak_mb(processes: list[psutil.Process]) -> float:
    """The most resident memory that any one of them has had."""
    peaks = [0]
    for process in processes:
        with suppress(OSError):  # a job's process may have just ended
            peaks += re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return max(map(int, peaks)) * 1024 / 1e6


class Connection:
    """The lightest client there is, kept alive, so that its own time hides none of a server's."""

    def __init__(self, url: str) -> None:
        self._http = http.client.HTTPConnection(url.removeprefix("http://"), timeout=1200)

    def __call__(self, method: str, path: str, body: object = None) -> dict:
        sent = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        try:
            self._http.request(method, path, sent)
            response = self._http.getresponse()
        except ConnectionError:  # it was left idle for longer than the server waits
            self._http.close()
            self._http.request(method, path, sent)
            response = self._http.getresponse()
        reply = response.read()
        if response.status >= 400:
            raise RuntimeError(f"{method} {path}: {reply.decode()}")
        is_page = response.headers.get_content_type() == "text/html"
        return json.loads(reply) if reply and not is_page else {}


class Annotator:
    """Leases documents with `auto`, and gives them the labels that the corpus has."""

    def __init__(self, call: Connection, rows: list[dict]) -> None:
        self._call = call
        self._answers = {row["id"]: row["label"] for row in rows}
        self._held: list[str] = []

    def lease(self, n: int = 1) -> None:
        items = self._call("POST", f"/select?annotator=a&n={n}")["items"]
        self._held = [item["id"] for item in items]
        assert len(self._held) == n

    def label(self) -> None:
        labels = [{"id": id_, "label": self._answers[id_], "annotator": "a"} for id_ in self._held]
        self._call("POST", "/corpora/c/labels", {"labels": labels})


class Rig:
    """`nextlabel serve` with its built-in durable server, and one corpus, `c`."""

    def __init__(self, folder: Path, **settings: object) -> None:
        self._data = folder / "data"
        self.serving = Serving(folder / "log", data_dir=self._data, **settings)
        self.call = Connection(self.serving.url)
        self.job_peak_mb = 0.0

    def create(self, preset: str, **more: object) -> None:
        with suppress(RuntimeError):
            self.call("DELETE", "/corpora/c")
        self.call("POST", "/corpora", {"name": "c", "preset": preset, **more})

    def upload(self, file: bytes) -> None:
        self.call("POST", "/corpora/c/documents", file)

    def await_build(self) -> None:
        """Looking costs processor time too, so it looks less often as time goes by."""
        began = time.perf_counter()
        workers = self.serving.running("jobs")[:1]  # none is found in an earlier release
        while (status := self.call("GET", "/corpora/c")["status"]) == "building":
            jobs = [job for worker in workers for job in worker.children()]
            self.job_peak_mb = max(self.job_peak_mb, peak_mb(jobs))
            time.sleep(min(0.1, 0.01 + (time.perf_counter() - began) / 50))
        assert status == "ready", status

    def load(self, preset: str, rows: list[dict], **more: object) -> None:
        self.create(preset, **more)
        self.upload(as_file(rows))
        self.await_build()

    def label(self, rows: list[dict]) -> None:
        labels = [{"id": row["id"], "label": row["label"]} for row in rows]
        self.call("POST", "/corpora/c/labels", {"labels": labels})

    def rounds(self, rows: list[dict], strategy: str, first: int = FIRST) -> Callable[[], float]:
        """Times one more round at each call. One connection stays with one worker."""
        by_id = {row["id"]: row for row in rows}
        path = f"/select?strategy={strategy}&n={BATCH}"
        if first:
            self.label(rows[:first])
        batch = self.call("GET", path)["items"]

        def one_round() -> None:
            self.label([by_id[item["id"]] for item in batch])
            batch[:] = self.call("GET", path)["items"]

        return lambda: timed(one_round)

    def steps(self, rows: list[dict], first: int = FIRST) -> Callable[[], float]:
        """Times one more label, and the lease of one more document, at each call."""
        annotator = Annotator(self.call, rows)
        self.label(rows[:first])
        annotator.lease()
        return lambda: timed(lambda: (annotator.label(), annotator.lease()))

    def redis(self, name: str) -> Server:
        return Server(self._data / name, durable=False)

    def redis_bytes(self, name: str) -> int:
        with self.redis(name).client() as client:
            return client.info("memory")["used_memory"]

    def replace_api_workers(self) -> None:
        for worker in self.serving.running("web")[0].children():
            worker.kill()
            worker.wait()

    def api_peak_mb(self) -> float:
        return peak_mb(self.serving.running("web"))

    def redis_peak_mb(self, name: str) -> float:
        with self.redis(name).client() as client:
            return peak_mb([psutil.Process(client.info("server")["process_id"])])


@contextmanager
def rig(**settings: object) -> Iterator[Rig]:
    with TemporaryDirectory() as folder:
        started = Rig(Path(folder), **{"workers": 2} | settings)
        try:
            yield started
        finally:
            started.serving.stop()


def released_rig(**settings: object) -> AbstractContextManager[Rig]:
    """The service of `RELEASE`, which is installed from git history on first use."""
    command = "env", "-u", "PYTHONPATH", installed(RELEASE), "-m", "nextlabel"
    return rig(command=command, **settings)
