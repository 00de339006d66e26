"""What `load` makes of files that today's service did not write."""

import io
import json

import numpy as np
import pytest

from nextlabel import offline
from nextlabel.encoders import load_unrecorded
from tests.support import texts, toy_model
from tests.support.model_files import FORMAT_1, NEW


def with_header(**changes):
    arrays = dict(np.load(FORMAT_1))
    header = json.loads(arrays["header"].tobytes()) | changes
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(file := io.BytesIO(), **arrays)
    return io.BytesIO(file.getvalue())


def test_a_later_format_is_refused_and_a_field_that_was_added_to_this_one_is_ignored():
    with pytest.raises(ValueError, match="Upgrade nextlabel"):
        offline.load(with_header(format=3))
    assert offline.load(with_header(added=1)).predict(NEW) == offline.load(FORMAT_1).predict(NEW)


@pytest.mark.parametrize("content", [b"", b'{"status": 404}', FORMAT_1.read_bytes()[:999]], ids=len)
def test_a_failed_download_is_explained(content):
    with pytest.raises(ValueError, match="not a whole model file"):
        offline.load(io.BytesIO(content))


def test_a_file_of_one_array_is_no_model(tmp_path):
    np.save(path := tmp_path / "vectors.npy", np.eye(2))
    with pytest.raises(ValueError, match="not a whole model file"):
        offline.load(path)


def test_an_encoder_that_is_only_named_is_run(tmp_path):
    name = toy_model.write(tmp_path)
    colours = ["red red", "green blue", "red", "blue"] * 5
    vectors = load_unrecorded(name).encode(colours)
    model = texts.model(colours, {0: 0, 1: 1}, vectors=vectors, preset="default")
    about = offline.About(corpus="c", version=1, classes=[*"ab"], embeddings=name, propagate=False)
    offline.save(file := io.BytesIO(), model, about)
    classifier = offline.load(io.BytesIO(file.getvalue()))
    expected = classifier.probabilities(colours, vectors)
    np.testing.assert_array_equal(classifier.probabilities(colours), expected)
