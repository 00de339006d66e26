"""Random tables are read back as they were. tests/slow/test_pandas_files.py tries many more."""

import pytest

from tests.support import tables


@pytest.mark.parametrize(("writer", "n_files"), [(tables.by_csv, 250), (tables.by_openpyxl, 20)])
def test_a_table_is_read_back_as_it_was_written(writer, n_files):
    outcomes = tables.outcomes(writer, range(n_files))
    assert outcomes["same"] >= 0.9 * n_files, outcomes
    assert outcomes["refused"] <= 0.01 * n_files, outcomes
