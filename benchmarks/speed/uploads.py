"""How the time of an upload grows with its rows, and what a CSV with `meta` costs, over HTTP."""

import csv
import io
import json
from collections.abc import Callable

from benchmarks import common
from benchmarks.filters.speed import with_meta
from benchmarks.speed.rig import Timing, in_turns, ratio_table, rig, timed, tweets

TURNS = 3
COPIES = 10


def as_csv(rows: list[dict]) -> bytes:
    writer = csv.writer(file := io.StringIO())
    writer.writerow(["id", "text", *rows[0]["meta"]])
    writer.writerows([row["id"], row["text"], *row["meta"].values()] for row in rows)
    return file.getvalue().encode()


def as_bare_lines(rows: list[dict]) -> bytes:
    pairs = ({"id": row["id"], "text": row["text"]} for row in rows)
    return "\n".join(json.dumps(pair, ensure_ascii=False) for pair in pairs).encode()


def uploading(file: bytes, n_rows: int) -> Callable[[], float]:
    """Each upload has a new service, so that no build of an earlier one runs beside it."""

    def once() -> float:
        with rig(workers=1) as ours:
            ours.create("default")
            seconds = timed(lambda: ours.upload(file))
            assert ours.call("GET", "/corpora/c")["counts"]["documents"] == n_rows
        return seconds

    return once


def main() -> None:
    few = with_meta(tweets(common.arguments(__doc__).parse_args().data, 20))
    many = [row | {"id": f"{row['id']}.{copy}"} for copy in range(COPIES) for row in few]
    files = (as_csv(many), len(many)), (as_csv(few), len(few)), (as_bare_lines(many), len(many))
    large, small, bare = in_turns(TURNS, *(uploading(*each) for each in files))
    work = "A million rows of CSV, with three fields of `meta`"
    timings = [
        Timing(work, "100,000 such rows", large, small, 12),
        Timing(work, "The same ids and texts as JSON Lines", large, bare, 3),
    ]
    size = f"The large CSV has {len(files[0][0]) / 1e6:.0f} MB."
    common.publish(
        "upload-speed", f"{ratio_table(timings)}\n\n{size} Measured on {common.machine()}."
    )


if __name__ == "__main__":
    main()
