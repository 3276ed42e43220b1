"""Where stored pairs come from: an ensemble's folder, or the files that a user names."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from domainmt.corpus.reading import NothingUsable, read_corpus
from domainmt.corpus.table import read_table, write_table
from domainmt.memory.store import Store
from domainmt.text.pair import Pair

log = logging.getLogger(__name__)

_PARTS = ("train", "held_out")


def write_stores(train: Iterable[Pair], held_out: Iterable[Pair], folder: Path) -> dict[str, int]:
    """Write each part's table and index, and count its pairs."""
    counts = {}
    for name, pairs in zip(_PARTS, (train, held_out), strict=True):
        table = folder / f"{name}.parquet"
        counts[name] = write_table(pairs, table)
        Store.anew(read_table(table)).save_index(folder / name)
    return counts


def open_stores(folder: Path, held_out: bool) -> list[Store]:
    names = _PARTS if held_out else _PARTS[:1]
    return [Store.of(read_table(folder / f"{name}.parquet"), folder / name) for name in names]


def read_store(paths: Sequence[Path], src: str, tgt: str, encoding: str | None = None) -> Store:
    """The pairs in users' files and folders. A team's first memory is empty, and no error."""

    def pairs() -> Iterator[Pair]:
        for path in paths:
            try:
                yield from read_corpus([path], src, tgt, encoding=encoding)
            except NothingUsable as error:
                log.warning("warning: the memory has no pairs from %s: %s.", path, error.cause)

    return Store.of(pairs())
