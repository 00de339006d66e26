"""Where the service's time goes, from samples of its running processes."""

import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import nextlabel
from benchmarks.speed.rig import Rig

SECONDS = 5
_SHOWN = 7
_PACKAGE = Path(nextlabel.__file__).parent
_SHARED_HELPERS = "arrays", "features", "products", "shards"
_LIBRARIES = "redis", "marshmallow", "webargs", "prometheus_client", "logging"


def of(rig: Rig, work: Callable[[], object], seconds: float = SECONDS) -> Callable[[], str]:
    """A function that profiles the service while `work` is repeated for so long, or done once."""

    def repeat(sampler: subprocess.Popen) -> None:
        time.sleep(0.5)  # for py-spy to find the processes
        end = time.monotonic() + seconds
        work()
        while time.monotonic() < end:
            work()
        sampler.send_signal(signal.SIGINT)

    target = ["--rate=200", "--subprocesses", f"--pid={rig.serving.process.pid}"]
    return lambda: _shares(target, "Flask and gunicorn", repeat)


def of_command(command: list[str]) -> Callable[[], str]:
    """A function that profiles one run of a short command."""
    return lambda: _shares(["--rate=1000", "--", *command], "Python and click", lambda _: None)


def _shares(target: list[str], rest: str, meanwhile: Callable[[subprocess.Popen], None]) -> str:
    """The largest shares of the time. `rest` names the time that has no other owner."""
    with TemporaryDirectory() as folder:
        stacks = Path(folder) / "stacks"
        spy = [Path(sys.executable).with_name("py-spy"), "record", "--format=raw", "-o", stacks]
        options = "--nonblocking", "--full-filenames", "--nolineno"
        with subprocess.Popen([*spy, *options, *target], stdout=subprocess.DEVNULL) as sampler:
            try:
                meanwhile(sampler)
            except BaseException:
                sampler.kill()
                raise
        if not stacks.exists():
            raise SystemExit("py-spy took no samples. It needs the right to trace processes.")
        samples: Counter[str] = Counter()
        for line in stacks.read_text().splitlines():
            stack, count = line.rsplit(" ", 1)
            samples[_owner(stack.split(";")) or rest] += int(count)
    shares = ((name, count / samples.total()) for name, count in samples.most_common(_SHOWN))
    return ", ".join(f"{name} {share:.0%}" for name, share in shares)


def _owner(frames: list[str]) -> str | None:
    """The innermost module that is ours, but for shared helpers, or else one of `_LIBRARIES`."""
    for frame in reversed(frames):
        path = Path(frame.rpartition("(")[2].removesuffix(")"))
        if library := next((name for name in _LIBRARIES if name in path.parts), None):
            return library
        if not path.is_relative_to(_PACKAGE):
            continue
        module = path.relative_to(_PACKAGE).with_suffix("")
        if module.name not in _SHARED_HELPERS and module.parts[0] != "cli":
            return f"`{module}`"
    return None
