"""Writing a table with each document's rows together, in bounded memory."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from domainmt.corpus.table import BATCH_ROWS, SCHEMA, open_writer

_BUCKET_ROWS = 32 * BATCH_ROWS  # sorted in memory at once


def positions_by_document(documents: np.ndarray, has_id: np.ndarray) -> np.ndarray:
    """Where each row goes when every document is gathered at its first row."""
    anchors = np.arange(len(documents))
    rows = anchors[has_id]
    _, first, inverse = np.unique(documents[has_id], return_index=True, return_inverse=True)
    anchors[rows] = rows[first][inverse]
    positions = np.empty(len(documents), np.int32)
    positions[np.argsort(anchors, kind="stable")] = np.arange(len(documents))
    return positions


@contextmanager
def open_reordering(
    path: Path, positions: np.ndarray
) -> Iterator[Callable[[pa.RecordBatch], None]]:
    """A function that takes batches. The n-th row given ends up at `positions[n]` in the table."""
    with open_writer(path) as writer, ExitStack() as stack:
        if np.all(positions[1:] > positions[:-1]):
            yield writer.write
            return

        # Beside the output, because the system's temporary folder may be held in memory.
        count = -(-len(positions) // _BUCKET_ROWS)
        files = [stack.enter_context(tempfile.TemporaryFile(dir=path.parent)) for _ in range(count)]
        streams = [pa.ipc.new_stream(file, SCHEMA) for file in files]
        buckets = positions // _BUCKET_ROWS
        given = 0

        def spill(batch: pa.RecordBatch) -> None:
            nonlocal given
            targets = buckets[given : given + len(batch)]
            given += len(batch)
            for bucket in np.unique(targets):
                streams[bucket].write(batch.filter(targets == bucket))

        yield spill
        for bucket, (file, stream) in enumerate(zip(files, streams, strict=True)):
            stream.close()
            file.seek(0)
            rows = pa.ipc.open_stream(file).read_all()
            writer.write_table(rows.take(np.argsort(positions[buckets == bucket])), BATCH_ROWS)
