"""Parquet. pyarrow wrote files/types.parquet, and pandas files/pandas.parquet. All is made up."""

import gzip
import io
import json
import random
import sys
from pathlib import Path

import pytest
from arro3.core import Array, DataType, Table
from arro3.io import infer_json_schema, read_json, write_parquet

from nextlabel.cli.simulate.sample import read_sample
from nextlabel.errors import Invalid, Malformed, Problem, TooLarge
from nextlabel.formats.readers import choosing
from nextlabel.formats.sources import Hints, Target

FILES = Path(__file__).parent / "files"
PANDAS = (FILES / "pandas.parquet").read_bytes()
PATH, LABELS = "/corpora/c/documents", "/corpora/c/labels"
CLASSES = {"_type": "ClassLabel", "names": ["bad", "good"]}


def parquet(table, **metadata):
    noted = {writer: json.dumps(value) for writer, value in metadata.items()}
    write_parquet(table, file := io.BytesIO(), compression="zstd(1)", key_value_metadata=noted)
    return file.getvalue()


def table(*rows):
    lines = "\n".join(map(json.dumps, rows)).encode()
    return read_json(io.BytesIO(lines), infer_json_schema(io.BytesIO(lines)))


def hugging_face(rows, **features):
    return parquet(table(*rows), huggingface={"info": {"features": features}})


def read(data, most_rows=1000, **hints):
    return choosing.read(data, Hints(**hints), Target("documents", most_rows, 10**6))


def test_values_become_what_json_would_hold():
    source = read((FILES / "types.parquet").read_bytes())
    assert source.rows[0] == {
        "text": "the lid leaks",
        "day": "2026-01-02",
        "at": "2026-01-02T03:04:05",
        "zoned": "2026-01-02T04:04:05+01:00",
        "clock": "03:04:00",
        "took": "PT90S",
        "score": None,  # NaN
        "far": None,  # infinity
        "price": 19.9,
        "big": 2**63 - 1,
        "tags": ["a", "b"],
        "author": {"name": "Kim", "age": None},
        "vector": [0.1, 0.5],
        "half": 0.5,
        "shop": "north",
        "nothing": None,
        "counts": {"a": 1},
        "key": "00000000000000000000000000000001",
    }
    assert source.report.note.endswith("were left out: 'by_number', 'raw', 'image'.")


def test_the_index_of_pandas_is_left_out_unless_it_is_named(api):
    api.post("/corpora", {"name": "c"})
    file = api.post(PATH, gzip.compress(PANDAS))["file"]
    assert file["format"] == "parquet"
    found = [(d["text"], d["label"], d["meta"]) for d in api.every(PATH)]
    assert found == [("the lid leaks", "bad", {}), ("boils fast", None, {})]
    assert "`id_column=__index_level_0__`" in file["note"]
    api.post("/corpora", {"name": "d"})
    api.post("/corpora/d/documents", PANDAS, id_column="__index_level_0__")
    assert [d["id"] for d in api.every("/corpora/d/documents")] == ["7", "3"]


@pytest.mark.parametrize(("stop", "ids"), [(14, [10, 12]), (99, [None, None])])
def test_an_index_that_is_only_in_the_metadata_is_a_column_if_it_fits(stop, ids):
    index = {"kind": "range", "name": "id", "start": 10, "stop": stop, "step": 2}
    data = parquet(table({"text": "a"}, {"text": "b"}), pandas={"index_columns": [index]})
    assert [row.get("id") for row in read(data).rows] == ids


def test_hugging_face_classes_have_their_names_as_labels_and_in_a_simulation(api):
    rows = [{"text": f"kettle {n}", "label": n % 3 - 1} for n in range(90)]
    data = hugging_face(rows, text={"_type": "Value"}, label=CLASSES)
    api.post("/corpora", {"name": "c"})
    api.post(PATH, {"documents": [{"text": row["text"]} for row in rows]})
    api.post(LABELS, data)
    assert [d["label"] for d in api.every(PATH)] == [None, "bad", "good"] * 30
    sample = read_sample(data, Hints())
    assert (sample.classes, sample.unlabelled) == (["bad", "good"], 30)


def test_so_do_those_in_lists_and_objects():
    rows = [{"a": each, "b": each, "c": {"d": 1, "e": 1}} for each in ([1, 0], [], [-1])]
    data = hugging_face(
        rows, a={"_type": "List", "feature": CLASSES}, b=[CLASSES], c={"d": CLASSES}
    )
    assert read(data).rows == [
        {"a": each, "b": each, "c": {"d": "good", "e": 1}} for each in (["good", "bad"], [], None)
    ]


def test_a_class_with_no_name_is_refused():
    with pytest.raises(Invalid, match="row 2: The file's metadata has no name for class 2"):
        read(hugging_face([{"label": 1}, {"label": 2}], label=CLASSES))


def test_columns_with_one_name_are_refused():
    texts = Array(["a"], DataType.string())
    with pytest.raises(Invalid, match="Several columns are called 'text'"):
        read(parquet(Table.from_arrays([texts, texts], names=["text", "text"])))


@pytest.mark.parametrize(
    ("text", "times", "limit"),
    [("a", 200_000, "NEXTLABEL_MAX_DOCUMENTS"), ("a" * 20_000, 900, "NEXTLABEL_MAX_BODY_MB")],
    ids=["rows", "bytes"],
)
def test_a_small_file_cannot_expand_past_the_limits(text, times, limit):
    data = parquet(Table.from_pydict({"text": Array([text] * times, DataType.string())}))
    assert len(data) < 5000
    with pytest.raises(TooLarge, match=limit):
        read(data)


def test_damage_gives_rows_or_a_problem():
    with pytest.raises(Malformed, match="damaged, encrypted or cut short"):
        read(PANDAS[:-20])
    generator = random.Random(0)
    refused = 0
    for _ in range(3):
        data = bytearray(PANDAS)
        data[generator.randrange(5, 150)] = 0xFF
        try:
            assert len(read(bytes(data)).rows) == 2
        except Problem:
            refused += 1
    assert refused


def test_a_text_that_starts_and_ends_as_parquet_does_is_text():
    assert read(b"PAR1 is a receptor\nThrombin cleaves PAR1").report.format == "text"


@pytest.mark.skipif(sys.platform != "linux", reason="Only there is memory sure to be limited")
def test_rows_that_would_fill_the_memory_end_only_their_own_process():
    """A thousand rows share one text of 50 MB. pyarrow wrote it with no Arrow schema."""
    with pytest.raises(TooLarge, match="expand to far more than its size"):
        read((FILES / "one-text-repeated.parquet").read_bytes())
