"""What `load` makes of files that today's `save` did not write."""

import io
import json

import numpy as np
import pytest

from nextlabel import offline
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
