"""A solver that gives up says so. Any other test fails on such a warning."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from nextlabel.learning import ConvergenceWarning, select
from nextlabel.learning.index.features import Features
from nextlabel.learning.models import solver
from nextlabel.learning.models.default import ridge
from nextlabel.learning.models.paper import maxent
from nextlabel.learning.selection.strategies import relevance
from tests.support import texts
from tests.support.processes import environ

TWO_FAILURES = """
import numpy as np
from nextlabel import logs
from nextlabel.learning.models.solver import conjugate_gradients
from nextlabel.settings import Settings

logs.configure(Settings())
diagonal = np.logspace(0, 12, 2000)  # far too ill-conditioned
for _ in range(2):
    conjugate_gradients("a hard system", lambda x: diagonal * x, np.ones(2000), 1e-6)
"""


def test_every_failure_reaches_the_log():
    command = [sys.executable, "-c", TWO_FAILURES]
    log = subprocess.run(command, env=environ(), capture_output=True, check=True).stderr
    entries = [json.loads(line) for line in log.splitlines()]
    assert [entry["level"] for entry in entries] == ["warning", "warning"]
    assert "a hard system did not converge" in entries[0]["message"]


def test_ridge_regression_warns_and_keeps_its_last_estimate(monkeypatch):
    monkeypatch.setattr(ridge, "EXACT", 5)
    monkeypatch.setattr(solver, "_MOST_ITERATIONS", 1)
    with pytest.warns(ConvergenceWarning, match="the classifier"):
        model = texts.topic_model(labelled=30, preset="default")
    assert model.predict(np.arange(3)).argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("seed", range(3))
def test_ridge_regression_converges_when_a_few_directions_dominate(seed):
    """As a trusted teacher's columns do among tens of thousands of labels."""
    rng = np.random.default_rng(seed)
    dense = rng.standard_normal((700, 2), "f") @ rng.standard_normal((2, 30), "f")
    terms = sparse.random_array((700, 2000), density=0.002, dtype="f", rng=rng, format="csr")
    features = replace(Features.of(terms), dense=dense)
    right = dense[:, :1] + rng.standard_normal((700, 1), "f")
    plain = features.to_matrix().toarray().astype(float)
    kernel = plain @ plain.T + ridge.INTERCEPT_VARIANCE + np.eye(700) / 5
    residual = kernel @ ridge._solve_iteratively(features, right, c=5) - right
    assert np.linalg.norm(residual) < 0.01 * np.linalg.norm(right)


def test_the_papers_classifier_warns(monkeypatch):
    monkeypatch.setattr(maxent, "_MOST_STEPS", 1)
    with pytest.warns(ConvergenceWarning, match="the classifier"):
        texts.topic_model(labelled=30)


def test_the_papers_propagation_warns(monkeypatch):
    model = texts.topic_model()
    monkeypatch.setattr(solver, "_MOST_ITERATIONS", 1)
    with pytest.warns(ConvergenceWarning, match="propagation"):
        model.propagation()


@pytest.mark.filterwarnings("ignore:Liblinear failed to converge")
def test_the_ranking_of_relevant_warns(monkeypatch):
    model = texts.topic_model()
    monkeypatch.setattr(relevance, "_MOST_ITERATIONS", 1)
    with pytest.warns(ConvergenceWarning, match="`relevant`"):
        select(model, texts.pool(model), 3, "relevant")
