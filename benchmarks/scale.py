"""Time and memory at 100,000 and a million documents, for sizing a deployment."""

import gzip
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import common
from benchmarks.speed import BATCH, peak_mb, timed, tweets
from nextlabel.store.embedded import Server
from tests.support.processes import Serving, eventually


def paired(rows: list[dict], times: int) -> list[dict]:
    """Each tweet joined to `times` others in turn, keeping its own label."""
    return [
        {
            "id": f"{row['id']}.{k}",
            "text": f"{row['text']} {rows[i - k]['text']}",
            "label": row["label"],
        }
        for k in range(1, times + 1)
        for i, row in enumerate(rows)
    ]


def measure(folder: Path, rows: list[dict]) -> dict[str, str]:
    lines = "\n".join(json.dumps({"id": row["id"], "text": row["text"]}) for row in rows).encode()
    answers, builder_peaks, waits = {row["id"]: row["label"] for row in rows}, [], []
    serving = Serving(folder / "log", data_dir=folder / "data")
    api = serving.api

    def is_ready() -> bool:
        builder_peaks.append(peak_mb(serving.running("jobs")))
        return api.get("/corpora/c")["status"] == "ready"

    def one_round() -> None:
        labels = [{"id": id_, "label": answers[id_]} for id_ in api.selected(n=BATCH)]
        api.post("/corpora/c/labels", {"labels": labels})

    try:
        api.post("/corpora", {"name": "c"})
        body = gzip.compress(lines, 1)
        with ThreadPoolExecutor(1) as pool:
            upload = pool.submit(timed, lambda: api.post("/corpora/c/documents", body))
            while not upload.done():
                waits.append(timed(lambda: api.send("GET", "/readyz")))
                time.sleep(0.05)
        build = timed(lambda: eventually(is_ready, 1200))
        rounds = [timed(one_round) for _ in range(9)]
        stored = []
        for name in "truth", "cache":
            with Server(folder / "data" / name, durable=False).client() as client:
                stored.append(client.info("memory")["used_memory"] / 1e6)
        return {
            "The file, unzipped": f"{len(lines) / 1e6:,.0f} MB",
            "Upload, until it is acknowledged": f"{upload.result():.1f} s",
            "Slowest `/readyz` during the upload": f"{max(waits):.1f} s",
            "Build, in the background": f"{build:.1f} s",
            "A round of 250 (median)": f"{median(rounds):.2f} s",
            "Redis: the truth": f"{stored[0]:,.0f} MB",
            "Redis: the cache": f"{stored[1]:,.0f} MB",
            "Peak of the API worker": f"{peak_mb(serving.running('web')):,.0f} MB",
            "Peak of the job worker": f"{max(builder_peaks):,.0f} MB",
        }
    finally:
        serving.stop()


def main() -> None:
    rows, columns = tweets(common.arguments(__doc__).parse_args().data, n_classes=2), []
    for times in 1, 10:
        with TemporaryDirectory() as folder:
            columns.append(measure(Path(folder), paired(rows, times)))
    cells = [[name, *(column[name] for column in columns)] for name in columns[0]]
    table = common.table(["Documents", "100,000", "1,000,000"], cells)
    common.publish("scale", f"{table}\n\nMeasured on {common.machine()}.")


if __name__ == "__main__":
    main()
