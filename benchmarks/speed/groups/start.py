"""Starting the command line for `--help`."""

import subprocess
import sys
from collections.abc import Callable
from statistics import median

from benchmarks.speed import profiles
from benchmarks.speed.rig import Timing, in_turns, timed
from benchmarks.speed.run import Run, duration

TURNS = 15


def measure(run: Run) -> list[str]:
    ours = [sys.executable, "-m", "nextlabel", "--help"]
    commands = ours, [sys.executable, "-c", "import click"], [sys.executable, "-c", ""]
    *seconds, empty = in_turns(TURNS, *map(_running, commands))
    timing = Timing("`nextlabel --help`", "Python that imports click", *seconds, 3)
    run.record_timing(timing, profiles.of_command(ours), median(empty))
    return [f"The floor is a Python that does nothing: {duration(median(empty))}."]


def _running(command: list[str]) -> Callable[[], float]:
    return lambda: timed(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))
