"""The corpus table: pairs in a Parquet file, written and read in batches."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from domainmt.errors import InputError
from domainmt.storage import atomic, check_format
from domainmt.text.pair import Pair

FORMAT = 1
SCHEMA = pa.schema(dict.fromkeys(Pair._fields, pa.string()), metadata={"format": str(FORMAT)})
BATCH_ROWS = 8192


def write_table(pairs: Iterable[Pair], path: Path) -> int:
    """Write the pairs, and return how many there were."""
    rows, count = iter(pairs), 0
    with open_writer(path) as writer:
        while batch := list(islice(rows, BATCH_ROWS)):
            writer.write(pa.record_batch(list(zip(*batch, strict=True)), schema=SCHEMA))
            count += len(batch)
    return count


def read_table(path: Path) -> Iterator[Pair]:
    for batch in read_batches(path):
        yield from map(Pair, *(batch[name].to_pylist() for name in Pair._fields))


def read_column(table: Path, name: str) -> Iterator[str]:
    return (value for batch in read_batches(table, [name]) for value in batch[name].to_pylist())


def count_rows(path: Path) -> int:
    with _open(path) as file:
        return file.metadata.num_rows


def read_batches(path: Path, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    with _open(path) as file:
        for group in range(file.num_row_groups):  # one reader for all would keep what it has read
            yield from file.iter_batches(BATCH_ROWS, [group], columns, use_threads=False)


@contextmanager
def open_writer(path: Path, schema: pa.Schema = SCHEMA) -> Iterator[pq.ParquetWriter]:
    """A writer whose file appears when the block succeeds."""
    options = {"compression": "zstd", "use_dictionary": ["doc", "label"], "write_statistics": False}
    with atomic(path) as scratch, pq.ParquetWriter(scratch, schema, **options) as writer:
        yield writer


@contextmanager
def _open(path: Path) -> Iterator[pq.ParquetFile]:
    remedy = "Restore it with `dvc checkout`, or make it again with `dvc repro`."
    try:
        with pq.ParquetFile(path) as file:
            found = (file.schema_arrow.metadata or {}).get(b"format", b"")
            check_format(int(found) if found.isdigit() else None, FORMAT, path)
            yield file
    except FileNotFoundError:
        raise InputError("there is no such file", remedy, file=path) from None
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"the table is damaged ({error})", remedy, file=path) from None
