"""What fuzzing, random tables and long runs of one sign have found."""

import io
import json
import tracemalloc

import openpyxl
import pytest

from nextlabel.errors import Invalid, TooLarge, UnclearColumn
from nextlabel.formats import files, labelling_config, spellings
from nextlabel.formats.sources import Hints, Target
from nextlabel.formats.writers import ris_export
from nextlabel.loop.finding.column import field_names
from tests.support.uploading import Uploader, zipped

LONG_NAME = "x" * 20_000
MANY_FIELDS = {str(n): 1 for n in range(2000)}


def read(content, **parameters):
    data = content if isinstance(content, str) else json.dumps(content)
    return files.read(data.encode(), Hints.of(parameters), Target("documents", 10**5, 10**7))


def config(choices, field="$text"):
    return (
        f'<View><Text name="t" value="{field}"/>'
        f'<Choices name="c" toName="t" allowNested="true">{choices}</Choices></View>'
    )


def test_a_field_that_ends_with_a_dot_is_read_where_it_was_put():
    for field in labelling_config.fields(config("", "$a.")):
        assert labelling_config.value_at(labelling_config.with_value({}, field, 1), field) == 1


def test_a_config_cannot_name_a_field_of_any_depth():
    with pytest.raises(Invalid, match="more than 30 deep"):
        labelling_config.fields(config("", "$a" + ".a" * 2000))


def test_a_long_name_of_a_group_is_not_repeated_for_each_choice():
    inside = "".join(f'<Choice value="{name}"/>' for name in MANY_FIELDS)
    with pytest.raises(Invalid, match="too long"):
        labelling_config.controls(config(f'<Choice value="{LONG_NAME}">{inside}</Choice>'))


def test_a_long_name_of_an_object_is_not_repeated_for_each_field():
    meta = {LONG_NAME: MANY_FIELDS, "a": {"b": 1}}
    assert list(field_names(meta)) == ["a.b"]
    read([{"text": "a"}])  # so that nothing is still to be loaded
    tracemalloc.start()
    try:
        read([{"text": "a", **meta}])
        with pytest.raises(UnclearColumn):
            read([meta])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(LONG_NAME) * len(MANY_FIELDS) / 4


@pytest.mark.parametrize(
    "frame",
    [
        {"columns": ["text", LONG_NAME], "data": [["a", 1]] * 1000},
        {"text": ["a"] * 1000, LONG_NAME: [1] * 1000},
    ],
)
def test_the_names_of_a_frames_columns_count_for_each_row(frame):
    with pytest.raises(TooLarge, match="names of its columns"):
        read(frame)


# Each of these took quadratic time, which at its size would stand out in any run.


def test_unclosed_numpy_numbers():
    cell = "[" + "np.float1(" * 100_000 + "]"
    assert spellings.vector(cell) == cell


def test_a_wide_total_below_many_short_rows():
    header = ",".join(map(str, range(20_000)))
    upload = read(f"text,{header}\n" + "a\n" * 20_000 + "Total" + ",0" * 20_000, encoding="utf-8")
    assert len(upload.documents) == 20_000


def test_many_nested_fields_that_look_like_labels():
    upload = read([{"text": "a", "m": {f"label {n}": 1 for n in range(50_000)}}], encoding="utf-8")
    assert "`label_column=m.label%200`" in upload.source.report.note


def test_a_frame_of_one_row_by_its_index():
    assert read({"0": {"text": "late", "label": "bad"}}).documents[0]["label"] == "bad"


@pytest.mark.parametrize(
    ("cell", "text"), [("late\\, again", "late, again"), ("late\\\nagain", "late\nagain")]
)
def test_escapes_in_a_table_with_no_quotes(cell, text):
    upload = read(f"text,label\n{cell},bad\n")
    assert upload.documents == [{"text": text, "label": "bad"}]
    assert "taken to escape" in upload.source.report.note


def test_backslashes_that_cannot_be_escapes_get_no_note():
    for cell in '"C:\\new\\"', '"{""a"": ""\\""b\\""""}"':
        assert read(f"text,label\n{cell},bad\n").source.report.note is None


def test_a_text_that_is_the_header_of_the_only_column(api):
    corpus = Uploader(api)
    assert "left out: 1." in corpus.send("text\nlate\ntext\n", dry_run=True)["file"]["note"]
    corpus.send("body\nlate\ntext\n", text_column="body")
    assert corpus.texts() == ["late", "text"]


def test_a_text_that_was_saved_as_a_formula(api):
    book = openpyxl.Workbook()
    for cells in ["text", "label"], ["=) thanks", "good"]:
        book.active.append(cells)
    book.save(file := io.BytesIO())
    assert "no saved value, as in A2" in Uploader(api).send(file.getvalue())["file"]["note"]


def test_a_member_that_has_no_objects_beside_a_table(api):
    archive = zipped({"a.csv": "text\nlate\n", "b.json": '{"documents": [1]}'})
    assert "'b.json': documents[0]: Expected an object" in Uploader(api).refusal(archive)


def test_a_title_that_starts_with_a_null_comes_back_from_ris():
    record = ris_export.record("1", "\0Kettles", {}, None)
    assert read(record.decode()).documents[0]["text"] == "Kettles"
