"""A model file gives the service's answers where only NumPy, SciPy and regex can be imported.

tests/slow/test_installed.py does the same in a real installation.
"""

import sys
import tomllib

from nextlabel.offline import encoding
from tests.support import ROOT, model_files

HIDE_OTHER_PACKAGES = """
import sys, sysconfig
from importlib.machinery import PathFinder

class Finder(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        spec = super().find_spec(name, path, target)
        is_installed = spec and sysconfig.get_path("purelib") in str(spec)
        if is_installed and name.split(".")[0] not in {"nextlabel", "numpy", "regex", "scipy"}:
            return None
        return spec

sys.meta_path[sys.meta_path.index(PathFinder)] = Finder
assert not Finder.find_spec("msgspec")
"""


def project(path):
    return tomllib.loads((ROOT / path).read_text())["project"]


def test_every_kind_of_model_gives_the_services_answers(api, tmp_path):
    files = [*model_files.of_every_kind(api, tmp_path), model_files.of_format_1()]
    done = model_files.run([sys.executable], files, HIDE_OTHER_PACKAGES)
    model_files.assert_same_predictions(done, files)


def test_the_small_installation_asks_for_the_versions_that_the_service_does():
    whole, small = project("pyproject.toml"), project("deploy/offline/pyproject.toml")
    assert small["requires-python"] == whole["requires-python"]
    assert set(small["dependencies"]) < set(whole["dependencies"])
    with_extras = set(whole["dependencies"]).union(*whole["optional-dependencies"].values())
    assert set(encoding.REQUIREMENTS.values()) < with_extras
