"""What the benchmarks share: their data, their intervals and their page."""

import argparse
import gzip
import json
import os
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy import stats

from nextlabel.learning import Labels, Task
from nextlabel.learning.arrays import indicators

PAGES = Path(__file__).parent.parent / "docs/benchmarks"
IMAGES = PAGES.parent / "images"


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "data", type=Path, help="a folder of corpora: see docs/benchmarks/README.md"
    )
    return parser


def read(folder: Path, name: str) -> list[dict]:
    with gzip.open(folder / f"{name}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def truth(rows: list[dict]) -> Labels:
    """Classes are numbered in the order of their names. Lists make a multi-label task."""
    is_multi = isinstance(rows[0]["label"], list)
    given = [row["label"] if is_multi else [row["label"]] for row in rows]
    names = sorted(set().union(*given))
    targets = indicators([sorted(map(names.index, each)) for each in given], len(names))
    return Labels(Task(len(names), is_multi), np.arange(len(rows)), targets)


def interval(samples: Sequence[float], digits: int = 2) -> str:
    """The mean, and half the width of its 95% Student's t interval."""
    half = stats.t.ppf(0.975, len(samples) - 1) * stats.sem(samples)
    return f"{np.mean(samples):.{digits}f} ± {half:.{digits}f}".replace("-", "−")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def columns(by_title: Mapping[str, Mapping[str, object]]) -> str:
    """A table of columns that each have the same rows."""
    names = next(iter(by_title.values()))
    return table(["", *by_title], [[n, *(each[n] for each in by_title.values())] for n in names])


def machine() -> str:
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"


def publish(name: str, text: str) -> None:
    """Print `text`, and put it between the two comments that bear `name` on a benchmark page."""
    print(text, end="\n\n")
    block = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- /{name} -->)", re.DOTALL)
    paths = [path for path in PAGES.glob("*.md") if block.search(path.read_text("utf-8"))]
    if len(paths) != 1:
        raise SystemExit(f"One page in {PAGES} should have a block named {name}, not {len(paths)}.")
    paths[0].write_text(block.sub(lambda _: text + "\n", paths[0].read_text("utf-8")), "utf-8")
