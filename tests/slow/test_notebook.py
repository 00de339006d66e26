"""The notebook of the manual gives the output that it shows, and a loaded model takes pandas."""

import ast
import re

import matplotlib
import pandas as pd
import pytest

from nextlabel import offline
from tests.support import ROOT
from tests.support.model_files import FORMAT_1, NEW

CELL = re.compile(r"```python\n(.*?)```\n\n```text\n(.*?)```", re.DOTALL)
DECIMAL = re.compile(r"\d+\.\d+")


def run_cell(code, variables):
    """What a notebook would show: the value of the last line."""
    *statements, last = ast.parse(code).body
    exec(compile(ast.Module(statements, []), "cell", "exec"), variables)
    return repr(eval(ast.unparse(last), variables))


def words(output):
    return DECIMAL.sub("#", output).split()


def decimals(output):
    return [float(number) for number in DECIMAL.findall(output)]


def test_each_cell_gives_the_output_shown(serve, tmp_path, monkeypatch):
    page = (ROOT / "docs/how-to/notebook.md").read_text("utf-8")
    cells = CELL.findall(page.replace("http://localhost:8000", serve().url))
    assert len(cells) == page.count("```python")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    variables = {}
    for code, shown in cells:
        with pd.option_context("display.width", 200, "display.max_columns", 20):
            output = run_cell(code, variables)
        assert words(output) == words(shown), output
        assert decimals(output) == pytest.approx(decimals(shown), abs=0.05), output


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_a_model_takes_a_series_or_one_column_by_position(dtype):
    classifier = offline.load(FORMAT_1)
    labels = classifier.predict(NEW)
    series = pd.Series(NEW, index=[2, 2, 0], dtype=dtype)
    for given in series, series.to_frame("body"), series.array, pd.Index(series):
        assert classifier.predict(given) == labels
    assert classifier.score(series, pd.Series(labels, index=[*"cba"], dtype=dtype)) == 1

    with pytest.raises(TypeError, match=r"position 1 is .* missing values"):
        classifier.predict(pd.Series(["soup", None], index=[7, 8], dtype=dtype))
    with pytest.raises(ValueError, match="one column"):
        classifier.predict(series.to_frame("body").assign(title="soup"))
