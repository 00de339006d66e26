"""Installed away from the checkout, with only its declared dependencies, it runs the same loop."""

import subprocess
import sys

import pytest

from tests.support import EXAMPLE, ROOT


def wheel(folder):
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, ROOT])
    return next(folder.glob("nextlabel-*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_runs_the_loop(serve, tmp_path, source):
    programs = tmp_path / "venv/bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    subprocess.run([programs / "pip", "install", "-q", source(tmp_path)], check=True)

    installed = serve("--demo", command=[programs / "nextlabel"])
    checkout = serve("--demo", data_dir=tmp_path / "other")

    assert installed.api.selected() == checkout.api.selected()
    assert installed.api.probabilities("lovely", propagate=True)["positive"] > 0.5
    script = [sys.executable, ROOT / "examples/loop.py", EXAMPLE, "--url"]
    ours, theirs = (subprocess.check_output([*script, s.url]) for s in (installed, checkout))
    assert ours == theirs
