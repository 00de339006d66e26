"""Random tables, saved in each way that pandas has, are read back as they were."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from arro3.core import Array, DataType, Table, list_array
from arro3.io import write_parquet

from tests.support import tables
from tests.support.tables import Saved


def frame_of(table, chance):
    frame = pd.DataFrame(table.rows, columns=table.columns)
    if "label" in frame and table.multi_label:
        kind = chance.choice([list, tuple, np.array, lambda each: np.array(each, object)])
        frame["label"] = pd.Series([row["label"] and kind(row["label"]) for row in table.rows])
    elif "label" in frame and all(each[-1].isdigit() for each in frame["label"].dropna()):
        frame["label"] = frame["label"].astype(float).astype(chance.choice([float, "Int64"]))
    return frame


def by_to_csv(table, chance):
    dialect = chance.choice(
        [
            {},
            {"quoting": csv.QUOTE_ALL},
            {"quoting": csv.QUOTE_NONNUMERIC},
            {"doublequote": False, "escapechar": "\\"},
            {"quoting": csv.QUOTE_NONE, "escapechar": "\\"},
        ]
    )
    delimiter = chance.choice(",,;\t|")
    frame, missing = frame_of(table, chance), chance.choice(["", "", "NA", "NaN", "NULL", "<NA>"])
    frame.to_csv(
        file := io.BytesIO(),
        sep=delimiter,
        decimal="," if delimiter == ";" else ".",
        index=chance.random() < 0.5,
        na_rep=missing,
        lineterminator="\r\n" if "escapechar" in dialect else chance.choice(["\n", "\r\n"]),
        encoding=table.encoding,
        compression=chance.choice([None, None, None, {"method": "zip", "archive_name": "a.csv"}]),
        **dialect,
    )
    return Saved(file.getvalue(), ".csv", {"missing": [missing], **tables.escapes(dialect)})


def by_to_json(table, chance):
    layout = chance.choice(["records", "lines", "split", "index", "columns", "table"])
    options = {"orient": "records", "lines": True} if layout == "lines" else {"orient": layout}
    text = frame_of(table, chance).to_json(force_ascii=chance.random() < 0.5, **options)
    return Saved(text.encode(table.encoding), ".json")


def by_to_excel(table, chance):
    frame = frame_of(table, chance)
    frame["text"] = frame["text"].str.replace("_x", "_x005F_x")  # which pandas leaves to its user
    options = {"index": chance.random() < 0.5, "startrow": chance.choice([0, 0, 2])}
    frame.to_excel(file := io.BytesIO(), na_rep=chance.choice(["", "NA", "#N/A"]), **options)
    return Saved(file.getvalue(), ".xlsx")


def by_parquet(table, chance):
    """pandas needs PyArrow to write it, so this uses the library that reads it."""
    columns = {name: _array([row[name] for row in table.rows]) for name in table.columns}
    compression = chance.choice(["uncompressed", "snappy", "zstd(3)"])
    write_parquet(Table.from_pydict(columns), file := io.BytesIO(), compression=compression)
    return Saved(file.getvalue(), ".parquet")


def _array(cells):
    if not any(isinstance(cell, list) for cell in cells):
        return Array(cells, DataType.string())
    offsets = np.cumsum([0, *(len(cell or ()) for cell in cells)], dtype=np.int32)
    items = Array([item for cell in cells for item in cell or ()], DataType.string())
    return list_array(offsets, items, mask=Array([cell is None for cell in cells], DataType.bool()))


@pytest.mark.parametrize(
    ("writer", "n_files", "least_share"),
    [
        (by_to_csv, 800, 0.75),
        (by_to_json, 400, 0.98),
        (by_to_excel, 100, 0.9),
        (by_parquet, 20, 1),
        (tables.by_csv, 500, 0.9),
        (tables.by_openpyxl, 60, 0.95),
    ],
)
def test_a_table_is_read_back_as_it_was_written(writer, n_files, least_share):
    outcomes = tables.outcomes(writer, range(1000, 1000 + n_files))
    assert outcomes["same"] >= least_share * n_files, outcomes
    assert outcomes["refused"] <= 0.01 * n_files, outcomes
