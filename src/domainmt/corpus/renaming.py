"""Knowing a renamed file by its text, so that its documents stay in their parts.

A document's part is drawn by its id, which begins with its file's path. So the project records,
for each file, the path that it first had and a sketch of its text: its smallest source hashes.
"""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from domainmt.corpus.hashing import hash_texts
from domainmt.corpus.table import read_batches
from domainmt.storage import read_metadata, write_metadata

log = logging.getLogger(__name__)

_FORMAT = 1
_SKETCH = 16


class _File(TypedDict):
    first_path: str
    sketch: str


def follow_renames(corpus: Path, sources: np.ndarray, documents: np.ndarray, record: Path) -> None:
    """Update the record, and give each row in `documents` the hash of the id that it first had."""
    known: dict[str, _File] = read_metadata(record, _FORMAT)["files"] if record.exists() else {}
    sketches = _sketch_files(corpus, sources)
    gone = {
        key: path
        for path in sorted(known.keys() - sketches)
        for key in known[path]["sketch"].split()
    }
    for path, sketch in sketches.items():
        votes = Counter(gone[key] for key in sketch if gone.get(key) in known).most_common(1)
        if path not in known and votes and votes[0][1] >= len(sketch) / 2:
            log.info("%s was %s, and keeps its split.", path, votes[0][0])
            known[path] = known.pop(votes[0][0])
        first = known[path]["first_path"] if path in known else path
        known[path] = {"first_path": first, "sketch": " ".join(sketch)}
    write_metadata(record, _FORMAT, {"files": dict(sorted(known.items()))})

    if any(known[path]["first_path"] != path for path in sketches):
        for rows, ids in _ids(corpus):
            parts = (doc.partition("#") for doc in ids.to_pylist())
            first_ids = [known[path]["first_path"] + mark + doc for path, mark, doc in parts]
            documents[rows] = hash_texts(pa.array(first_ids, pa.string()))


def _sketch_files(corpus: Path, sources: np.ndarray) -> dict[str, list[str]]:
    least: dict[str, np.ndarray] = {}
    for rows, ids in _ids(corpus):
        paths = pc.list_element(pc.split_pattern(ids, "#", max_splits=1), 0).dictionary_encode()
        numbers = paths.indices.to_numpy()
        for number, path in enumerate(paths.dictionary.to_pylist()):
            hashes = sources[rows[numbers == number]]
            least[path] = np.union1d(hashes, least.get(path, hashes[:0]))[:_SKETCH]
    return {path: [f"{key % 2**32:08x}" for key in own.tolist()] for path, own in least.items()}


def _ids(corpus: Path) -> Iterator[tuple[np.ndarray, pa.Array]]:
    """In batches: the rows that have a document id, and their ids."""
    start = 0
    for batch in read_batches(corpus, ["doc"]):
        rows = np.flatnonzero(pc.utf8_length(batch["doc"].fill_null("")).to_numpy())
        yield start + rows, batch["doc"].take(rows)
        start += len(batch)
