"""Parquet: a table of messages, or a table of whole conversations."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from memsift.readers.formats import openai_messages
from memsift.readers.io import table
from memsift.readers.log import UnreadableError
from memsift.readers.reading import Reading
from memsift.readers.records import Record

_BATCH_ROWS = 2048


def read(reading: Reading) -> Iterator[Record]:
    """The records of each row."""
    import pyarrow as pa  # slow to import, and only Parquet needs it
    import pyarrow.parquet as pq

    with reading.file.open_seekable() as stream:
        try:
            parquet = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
            reading.file.budget.check(sum(group.total_byte_size for group in groups))
            names = parquet.schema_arrow.names
            if any(
                name in openai_messages.LISTS and parquet.schema_arrow.field(name).type.num_fields for name in names
            ):
                yield from openai_messages.read(_rows(parquet, None, reading), reading)
            elif fields := table.locate(names, reading.options):
                columns = {field: names[position] for field, position in fields.items()}
                rows = _rows(parquet, list(set(columns.values())), reading)
                yield from table.read_rows(({f: row[name] for f, name in columns.items()} for row in rows), reading)
            else:
                raise table.no_text_column(reading.options)
        except (pa.ArrowException, pl.exceptions.PolarsError, pl.exceptions.PanicException):
            raise UnreadableError("damaged", "is not a whole Parquet file; write or download it again") from None


def _rows(parquet: Any, columns: list[str] | None, reading: Reading) -> Iterator[dict[str, Any]]:
    for batch in parquet.iter_batches(_BATCH_ROWS, columns=columns):
        frame = pl.DataFrame(batch).with_columns(pl.col(pl.Binary).cast(pl.String))
        for row in frame.iter_rows(named=True):
            reading.item += 1
            yield row
