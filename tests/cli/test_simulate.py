import json

import numpy as np
import pytest
from click.testing import CliRunner

from nextlabel.cli.simulate.answers import read_answers
from nextlabel.cli.simulate.command import simulate
from nextlabel.cli.simulate.figures import Curves, labels_saved
from nextlabel.cli.simulate.sample import read_sample
from nextlabel.cli.simulate.teaching import Taught
from nextlabel.errors import Invalid
from nextlabel.formats.sources import Hints
from nextlabel.learning import Index, Labels, Model, Recipe
from nextlabel.learning.quality import simulation
from tests.support import EXAMPLE, texts
from tests.support.counting_server import CountingServer


def test_it_reports_each_strategy_and_draws_the_curves(tmp_path):
    arguments = [str(EXAMPLE), "--batch", "30", "--runs", "2", "--plot", str(tmp_path / "c.svg")]
    lines = CliRunner().invoke(simulate, arguments, catch_exceptions=False).stdout.splitlines()
    assert lines[0] == "100 texts of 2 classes: 'negative', 'positive'."
    assert "At 80 labels" in lines[2]
    assert [line.split()[0] for line in lines[3:6]] == ["random", "auto", "margin"]
    assert "With only 2 runs, the intervals are wide" in lines[-2]
    assert "<svg" in (tmp_path / "c.svg").read_text()


def test_it_compares_encoders_and_embeds_only_once(tmp_path):
    path = tmp_path / "figures.json"
    arguments = ["-", "--labels", "10", "--runs", "2", "--strategy", "margin", "--json", str(path)]
    arguments += ["--encoder", "small", "--vectors-dir", str(tmp_path)]
    file = lines(texts.documents(60, topics=4))
    with CountingServer() as server:
        runner = CliRunner(env={"NEXTLABEL_EMBEDDING_MODELS": server.models})
        runner.invoke(simulate, arguments, file, catch_exceptions=False)
        output = runner.invoke(simulate, [*arguments, "--encoder", "wide"], file).stdout
        server.status = 404
        assert "cannot be loaded" in runner.invoke(simulate, arguments, file).stderr
    assert [each.total() for each in server.texts.values()] == [60, 60]

    rows = output.partition("Encoders, with margin")[2].splitlines()[1:5]
    assert [row.split("  ")[0] for row in rows] == ["No encoder", "small", "wide", "All together"]
    results = [r for r in json.loads(path.read_text())["results"] if r["strategy"] == "margin"]
    assert [r["encoders"] for r in results] == [[], ["small"], ["wide"], ["small", "wide"]]
    gain = np.mean(results[2]["accuracy"]) - np.mean(results[0]["accuracy"])
    assert results[2]["gain_from_encoders"]["mean"] == pytest.approx(gain)
    assert f"{gain:+.1f}" in rows[2]


def test_it_learns_from_documents_that_are_only_vectors():
    vectors = np.eye(4)[np.arange(60) % 2] + np.random.default_rng(0).normal(0, 0.1, (60, 4))
    rows = [f'a.png,"{each}",{row % 2}' for row, each in enumerate(vectors.tolist())]
    file = "\n".join(["path,embedding,label", *rows])
    arguments = ["-", "--labels", "10", "--runs", "2", "--vector-column", "embedding"]
    output = CliRunner().invoke(simulate, arguments, file, catch_exceptions=False).stdout
    assert "no `text` column, so only vectors were read. --text-column" in output
    assert output.partition("\nauto")[2].split()[0] == "100.0"
    for flags in ["--encoder", "english"], ["--preset", "paper"]:
        assert "needs texts" in CliRunner().invoke(simulate, [*arguments, *flags], file).stderr


def test_labels_saved_by_hand():
    random = np.array([[50, 60, 70, 80], [50, 80, 70, 75], [50, 60, 70, 80]])
    own = np.array([[80, 85, 90, 90], [50, 60, 75, 90], [50, 60, 70, 79]])
    saved, missed = labels_saved(np.array([10, 20, 30, 40]), own, random)
    assert (saved.mean, missed) == (pytest.approx((30 - 10 + 0) / 3), 1)
    assert saved.margin == pytest.approx(4.303 * np.std([30, -10, 0], ddof=1) / 3**0.5, rel=1e-3)


def test_no_test_label_reaches_the_learner(monkeypatch):
    taught = set()
    fit = Model.fit
    recipe = Recipe.of()
    monkeypatch.setattr(Model, "fit", lambda *given: taught.update(given[2].rows) or fit(*given))
    index = Index.build([row["text"] for row in texts.documents(50)], recipe)
    truth = Labels.of(np.arange(50), np.arange(50) % 2, 2)
    list(simulation.replay(index, recipe, truth, "auto", seed=1, batch=25, rounds=3))
    assert taught == set(range(50)) - set(simulation.split(50, seed=1)[0])


def lines(rows):
    return "\n".join(map(json.dumps, rows)).encode()


def test_labels_match_as_they_do_in_the_service_and_rows_without_one_are_counted():
    rows = [{"Body": "t", "label": label} for label in ["Pos", " pos", 0, 0.0, None, ""] * 20]
    sample = read_sample(lines(rows), Hints({"text": "body"}))
    assert (sample.truth.targets.indices[:4].tolist(), sample.unlabelled) == ([1, 1, 0, 0], 40)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"text": "t", "class": "a"}], "no column 'label'"),
        ([{"text": "t", "label": "a"}] * 60, "has 60, of 1"),
        ([{"text": "t", "label": [["a"]]}], "line 1.labels.0.: Must be a string"),
        ([{"text": 7, "label": "a"}], "line 1.text: Not a valid string"),
        ([{"vector": [1], "label": "a"}, {"vector": [1, 2]}], "line 2: Every row needs a vector"),
        ([{"vector": "a", "label": "a"}], "line 1.vector: Must be a list"),
        ([], "The file is empty"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(rows, cause):
    with pytest.raises(Invalid, match=cause):
        read_sample(lines(rows), Hints())


def test_a_multi_label_file_is_replayed_by_the_strategies_that_can():
    file = lines(texts.tagged(60))
    arguments = ["-", "--runs", "2", "--strategy"]
    assert "micro-F1" in CliRunner().invoke(simulate, [*arguments, "auto"], file).stdout
    assert (
        "these strategies: auto" in CliRunner().invoke(simulate, [*arguments, "eer"], file).stderr
    )


def test_a_table_with_several_annotators_gives_each_text_its_commonest_label():
    votes = [f"t{i};{who};{(i + (who == 'c')) % 2}" for i in range(50) for who in "abc"]
    sample = read_sample("\n".join(["Text;Annotator;Label", *votes]).encode("utf-16"), Hints())
    assert sample.truth.targets.indices.tolist() == [0, 1] * 25


def test_each_text_has_the_label_that_the_service_gives_it(api):
    api.register(texts.documents(60))
    for number in range(60):
        votes = [{"annotator": "a", "label": "x"}, {"annotator": "b", "label": "xy"[number % 2]}]
        votes[1]["time"] = "2020-01-01T00:00:00Z"
        if number % 3 == 0:
            votes.insert(0, {"annotator": "lead", "label": "z", "final": True})
        api.post("/corpora/c/labels", {"labels": [{"id": f"d{number}"} | v for v in votes]})
    sample = read_sample(api.download("/corpora/c/export"), Hints())
    labels = [sample.classes[column] for column in sample.truth.targets.indices]
    assert labels == [document["label"] for document in api.every("/corpora/c/documents")]
    assert labels[:3] == ["z", "x", "x"]


def test_a_message_names_the_flag_that_settles_it():
    assert "--text-column" in CliRunner().invoke(simulate, ["-"], b"body,label\na,b\n").stderr


def test_the_flag_that_a_message_names_settles_it(tmp_path):
    rows = [row | {"ID": 0, "Id": at} for at, row in enumerate(texts.documents(60))]
    path = tmp_path / "rows.jsonl"
    path.write_bytes(lines([{k: v for k, v in row.items() if k != "id"} for row in rows]))
    arguments = [str(path), "--labels", "10", "--runs", "2"]
    assert "--id-column" in CliRunner().invoke(simulate, arguments).output
    assert CliRunner().invoke(simulate, [*arguments, "--id-column", "Id"]).exit_code == 0


def test_a_column_of_empty_texts_is_refused():
    file = "id,text,label\n" + "".join(f"{i},,{'ab'[i % 2]}\n" for i in range(50))
    assert "Every text is empty" in CliRunner().invoke(simulate, ["-"], file).stderr


def sheet(answer):
    rows = [f'{row["text"]},{row["label"]},"{answer(row)}",90%' for row in texts.blurred(80)]
    return "\n".join(["text,label,GPT,sure", *rows])


@pytest.mark.parametrize("shape", ["{}", "{{'{}': 0.9}}"])
def test_it_says_what_a_column_of_answers_saves(shape, tmp_path):
    file = sheet(lambda row: "Sorry" if row["id"] == "d7" else shape.format(row["label"]))
    arguments = ["-", "--labels", "12", "--batch", "4", "--runs", "2", "--strategy", "margin"]
    arguments += ["--teacher-column", "gpt", "--confidence-column", "sure"]
    arguments += ["--json", str(tmp_path / "f.json")]
    output = CliRunner().invoke(simulate, arguments, file, catch_exceptions=False).stdout
    assert "from 'GPT', 'sure': 79.\nAnswers that are no class, left out: 1" in output
    found = json.loads((tmp_path / "f.json").read_text())["teacher"]
    with_answers, on_new_texts = found["with_answers"], found["on_new_texts"]
    assert with_answers["mean_accuracy"]["mean"] > 95 > on_new_texts["mean_accuracy"]["mean"]
    assert with_answers["labels_saved"]["mean"] > 0
    assert f"{with_answers['mean_accuracy']['mean']:.1f}" in output.partition("With the ans")[2]


def test_a_teacher_that_needs_no_label_saves_them_all():
    people, taught = np.array([[50.0, 60, 70]] * 2), np.full((2, 3), 90.0)
    teacher = Taught(np.array([85.0, 85]), Curves(taught, taught))
    saved, missed = teacher.saving(np.array([25, 50, 75]), Curves(people, people))
    assert (saved.mean, missed) == (75, 0)


def test_answers_are_read_as_the_service_reads_them():
    rows = [f"text {i},{'ab'[i % 2]},b,75%,0.25,0.75" for i in range(50)]
    sample = read_sample("\n".join(["text,label,gpt,Confidence,p_a,P(b)", *rows]).encode(), Hints())
    by_label = read_answers(sample, "gpt", None, [])
    by_class = read_answers(sample, None, None, ["p_a", "p(b)"])
    assert (by_label.columns, by_class.columns) == (["gpt", "Confidence"], ["p_a", "P(b)"])
    assert read_answers(sample, "gpt", "", []).columns == ["gpt"]
    assert len(by_label.answers) == len(by_class.answers) == 50


@pytest.mark.parametrize(
    ("answer", "flags", "message"),
    [
        ("Sorry", [], "0 name a class. The others are: 'Sorry'"),
        ("{'sport': 0.9, 'food': 0.9}", [], "row 2: Its probabilities sum to 1.8"),
        ("sport", ["--confidence-column", "GPT"], "There is no column"),
        ("sport", ["--preset", "paper"], "does not learn from teachers"),
    ],
)
def test_answers_that_cannot_be_used_are_refused_by_name(answer, flags, message):
    arguments = ["-", "--teacher-column", "GPT", *flags]
    assert message in CliRunner().invoke(simulate, arguments, sheet(lambda row: answer)).stderr
