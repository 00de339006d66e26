"""Files after those that public projects really have. All are made up and model-labelled.

Other tools' exports and the formats of reviewers are in the tests beside this one.
"""

import pytest

from tests.support.uploading import CASES, Uploader


@pytest.fixture
def single(api):
    return Uploader(api)


@pytest.fixture
def multi(api):
    return Uploader(api, multi_label=True)


def case(name):
    return (CASES / name).read_bytes()


def test_cp1251(single):
    reply = single.send(case("cp1251.csv"))
    assert single.texts() == [
        "Очень хороший товар",
        "Доставка опоздала на неделю",
        "Спасибо, всё отлично",
    ]
    assert reply["file"]["encoding"] == "cp1251"
    assert "`encoding`" in reply["file"]["note"]


def test_cp1252_french(single):
    single.send(case("cp1252-french.csv"))
    assert single.texts() == ["«\xa0café\xa0»", "“café…”"]


def test_total_row(single):
    reply = single.send(case("total-row.csv"))
    assert single.read() == [("came late", "bad"), ("boils fast", "good")]
    assert reply["file"]["note"] == "Totals were left out: row 4."


def test_brackets(multi):
    multi.send(case("brackets.csv"))
    assert multi.read() == [("late and cracked", ["delivery", "damage"]), ("cracked", ["damage"])]


def test_hash_single(api, single):
    assert "multi_label" in single.refusal(case("hash-single.csv"))
    multi = Uploader(api, "m", multi_label=True)
    multi.send(case("hash-single.csv"))
    assert multi.read()[2] == ("late and cracked", ["delivery", "damage"])


def test_r_na(single):
    assert single.send(case("r-na.csv"))["classes"] == ["bad", "good"]
    assert single.read()[2] == ("a kettle", None)


@pytest.mark.parametrize(
    ("name", "pair"),
    [("period.csv", "'good' and 'good.'"), ("annotator-case.csv", "'Ann' and 'ann'")],
)
def test_names_that_look_alike(single, name, pair):
    assert f"look alike, and were kept apart: {pair}." in single.send(case(name))["file"]["note"]


def test_a_file_for_each_annotator(single):
    single.send(case("first-user.jsonl"), annotator="first")
    single.send(case("second-user.jsonl"), annotator="second")
    assert single.votes() == [("first", "bad"), ("second", "good")]


def test_headerless(single):
    assert single.follow(case("headerless.tsv")) == {"header_row": ["0"]}
    assert single.read() == [
        ("The lid leaks.", "0"),
        ("Boils fast.", "1"),
        ("A smart kettle.", "1"),
    ]


def test_title_abstract(single):
    single.send(
        case("title-abstract.csv"), text_column=["title", "abstract"], label_column="included"
    )
    assert single.read() == [("Kettles and limescale", "1"), ("Toasters\n\nWe burnt bread.", "0")]


def test_one_hot(multi):
    multi.send(case("one-hot.csv"), label_column=["delivery", "damage"])
    assert [labels for _, labels in multi.read()] == [["delivery", "damage"], ["damage"], []]


def test_backslash(single):
    single.send(case("backslash.csv"))
    assert single.texts() == ['the "quiet" kettle roars', "late, and cracked"]


def test_doccano_zip(single):
    single.send(case("doccano.zip"))
    assert single.votes() == [("admin", "bad")]


def test_na_seconds(api, single):
    single.send(case("na-seconds.csv"))
    assert [vote["seconds"] for vote in api.every("/corpora/c/labels")] == [None, 6]


def test_wide(single):
    assert "the columns are 'Input.text'," in single.refusal(case("wide.csv"))
    single.follow(case("wide.csv"))
    assert single.texts() == ["came late"]


@pytest.mark.parametrize("strategy", ["auto", "margin", "relevant"])
def test_near_copies(api, single, strategy):
    single.send(case("near-copies.csv"))
    assert len({id_[0] for id_ in api.selected(n=4, strategy=strategy)}) == 4


def test_asreviews_decisions_take_the_classes_that_a_review_has(api):
    review = Uploader(api, classes=["Included", "Excluded"])
    review.send(case("records.ris"))
    assert review.votes() == [(None, "Included"), (None, "Excluded")]
