"""Earlier releases, each installed from git history into an environment of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

# The commit of each release. Adding one here is all that it takes.
RELEASES = [
    "6f7c60f",
]


@pytest.fixture(scope="session", params=RELEASES)
def release_python(request):
    return installed(request.param)


def installed(commit):
    """The Python of a release's environment, which has the versions that the release pinned."""
    folder = ROOT / ".venv" / "releases" / commit
    if not (folder / "installed").exists():
        install(commit, folder)
        (folder / "installed").touch()
    return folder / "venv/bin/python"


def install(commit, folder):
    source = folder / "source"
    source.mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)

    uv = Path(sys.executable).with_name("uv")
    venv = folder / "venv"
    subprocess.run([uv, "venv", "-q", "--clear", "-p", sys.executable, venv], check=True)
    pins = source / "requirements/dev.txt"
    command = [uv, "pip", "install", "-q", "-p", venv, "-c", pins, f"{source}[embeddings]"]
    subprocess.run(command, check=True)
