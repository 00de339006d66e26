"""A script that turns Parquet on standard input into gzipped JSON Lines on standard output.

The first line describes the file. This runs apart from the service, and imports none of it: a few
bytes of Parquet can ask for any amount of memory, and the library then aborts its process.
"""

import gzip
import io
import json
import re
import sys
from contextlib import suppress
from typing import Any

TOO_MANY_ROWS, TOO_MANY_BYTES = 10, 11  # exit codes
_BATCH = 64  # rows. Few, since each can repeat a long text of the column's dictionary
_SPARE_MEMORY = 256 * 2**20
_MOST_EXPANSION = 10  # in memory at once, over the file's size


def convert(data: bytes, output: gzip.GzipFile, most_rows: int, most_bytes: int) -> int:
    from arro3.io import read_parquet, write_ndjson

    batches = read_parquet(io.BytesIO(data), batch_size=_BATCH)
    schema = batches.schema
    fields = [schema.field(position) for position in range(len(schema))]
    kept = [position for position, field in enumerate(fields) if _fits_json(field)]
    metadata = {
        key.decode(errors="replace"): value.decode(errors="replace")
        for key, value in schema.metadata.items()
    }
    about = {"columns": schema.names, "kept": kept, "metadata": metadata}
    output.write(json.dumps(about).encode() + b"\n")
    rows = size = 0
    for batch in batches if kept else ():
        if (rows := rows + batch.num_rows) > most_rows:
            return TOO_MANY_ROWS
        lines = io.BytesIO()
        write_ndjson(batch.select(kept), lines, explicit_nulls=True)
        if (size := size + lines.tell()) > most_bytes:
            return TOO_MANY_BYTES
        output.write(lines.getbuffer())
    return 0


def _fits_json(field: Any) -> bool:
    """Bytes do not, at any depth, and nor does a map whose keys are not text."""
    from arro3.core import DataType

    if field.metadata.get(b"ARROW:extension:name") == b"arrow.uuid":
        return True
    kind = field.type
    if DataType.is_dictionary(kind):
        kind = kind.value_type
    if DataType.is_map(kind):  # the library shows a map's parts only in its description
        return not re.search(r'"keys?": (?!non-null (Large)?Utf8)|Binary', repr(kind))
    if DataType.is_struct(kind):
        return all(map(_fits_json, kind.fields))
    if DataType.is_nested(kind):
        return _fits_json(kind.value_field)
    binaries = DataType.binary(), DataType.large_binary(), DataType.binary_view()
    return kind not in binaries and not DataType.is_fixed_size_binary(kind)


def _limit_memory(most: int) -> None:
    with suppress(ImportError, ValueError, OSError):  # only Linux is sure to allow it
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))


def main() -> int:
    most_rows, most_bytes = map(int, sys.argv[1:])
    data = sys.stdin.buffer.read()
    _limit_memory(_SPARE_MEMORY + min(_MOST_EXPANSION * len(data), len(data) + 2 * most_bytes))
    with gzip.GzipFile(fileobj=sys.stdout.buffer, mode="wb", compresslevel=1) as output:
        return convert(data, output, most_rows, most_bytes)


if __name__ == "__main__":
    sys.exit(main())
