"""Installed away from the checkout, with only what it declares, it gives the same results."""

import re
import subprocess
import sys

import pytest

from nextlabel import __version__
from tests.support import EXAMPLE, ROOT, model_files, texts, toy_model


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


def test_a_model_file_needs_three_packages_and_says_what_its_encoder_adds(
    serve, tmp_path, monkeypatch
):
    programs = tmp_path / "venv/bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    python = [programs / "python", "-I"]
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def shell(command):
        return subprocess.check_output(f"{programs}/{command}", shell=True, cwd=ROOT, text=True)

    page = (ROOT / "docs/how-to/exports.md").read_text("utf-8")
    from_clone, from_git = re.findall(r"^\$ (pip install .*)", page, re.MULTILINE)
    shell(from_clone)
    shell("pip check")
    listed = shell("pip list --format freeze --exclude pip --exclude setuptools").split()
    assert [line.split("==")[0] for line in listed] == ["nextlabel", "numpy", "regex", "scipy"]
    assert listed[0] == f"nextlabel=={__version__}+offline"

    encoder = toy_model.write(tmp_path / "toy")
    api = serve(embedding_models=encoder).api
    files = [*model_files.of_every_kind(api, tmp_path), model_files.of_format_1()]
    model_files.assert_same_predictions(model_files.run(python, files), files)

    api.register(texts.documents(60), 20, "encoded", embeddings=encoder)
    files = [model_files.download(api, tmp_path, "encoded")]
    error = model_files.run(python, files).stderr.splitlines()[-1]
    assert error.startswith("ImportError: This model needs the encoder")
    shell(error.partition("To run it: ")[2])
    model_files.assert_same_predictions(model_files.run(python, files), files)

    shell("pip uninstall -y nextlabel")
    shell(from_git.replace("git+URL", git_url(tmp_path)))
    model_files.assert_same_predictions(model_files.run(python, files), files)
