"""Parquet, with the texts in columns of their own or in the fields of a struct."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from domainmt.errors import InputError
from domainmt.formats.archives import open_seekable
from domainmt.formats.base import Request, Source
from domainmt.formats.columns import match_columns, no_columns
from domainmt.formats.limits import check_unpacked
from domainmt.formats.rows import cells_of, to_pair
from domainmt.text.pair import Pair


def read_parquet(source: Source, request: Request) -> Iterator[Pair]:
    try:
        with open_seekable(source) as stream:
            yield from _read(pq.ParquetFile(stream, pre_buffer=False), request, source.name)
    except (pa.ArrowException, UnicodeDecodeError) as error:
        cause = f"it is not a sound Parquet file ({error})"
        raise InputError(cause, "Export it again.", file=source.name) from None


def _read(file: pq.ParquetFile, request: Request, name: str) -> Iterator[Pair]:
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
    packed = sum(chunk.total_compressed_size for chunk in chunks)
    check_unpacked(sum(chunk.total_uncompressed_size for chunk in chunks), packed, name)

    paths = file.schema_arrow.empty_table().flatten().column_names
    names = [path.rpartition(".")[2] for path in paths]
    columns = match_columns(names, request, name)
    if columns is None:
        raise no_columns([names], request, name)
    used = {columns.src, columns.tgt, columns.doc, columns.label, *(columns.languages or ())}
    wanted = [path for at, path in enumerate(paths) if at in used or at in columns.marks]
    for batch in file.iter_batches(8192, columns=wanted, use_threads=False):
        table = pa.table(batch).flatten()
        unread = [None] * len(table)
        values = [_values(table[path]) if path in wanted else unread for path in paths]
        for row in zip(*values, strict=True):
            if pair := to_pair(cells_of(row, columns, name), columns, request):
                yield pair


def _values(column: pa.ChunkedArray) -> list[object]:
    """Older writers store text as bytes."""
    return (column.cast(pa.string()) if pa.types.is_binary(column.type) else column).to_pylist()
