"""Where stored pairs come from: an ensemble's folder, or the files that a user names."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from domainmt.corpus.table import read_table, write_table
from domainmt.memory.retrieval import Memory
from domainmt.memory.store import Store, usable
from domainmt.text.pair import Pair

log = logging.getLogger(__name__)

_PARTS = ("train", "held_out")


def write_stores(train: Iterable[Pair], held_out: Iterable[Pair], folder: Path) -> dict[str, int]:
    """Write each part's table and index, and count its pairs."""
    counts = {}
    for name, pairs in zip(_PARTS, (train, held_out), strict=True):
        table = folder / f"{name}.parquet"
        counts[name] = write_table(usable(pairs), table)
        Store.anew(read_table(table)).save_index(folder / name)
    return counts


def write_clusters(folder: Path, cluster: Callable[[Iterable[Pair]], np.ndarray]) -> None:
    """Note the domain of each stored pair, by a router's clusters."""
    for name in _PARTS:
        np.save(folder / f"{name}-clusters.npy", cluster(read_table(folder / f"{name}.parquet")))


def open_memory(folder: Path, held_out: bool) -> Memory:
    stores, clusters = [], {}
    for name in _PARTS if held_out else _PARTS[:1]:
        stores.append(Store.read(folder / f"{name}.parquet", folder / name))
        if (file := folder / f"{name}-clusters.npy").exists():
            try:
                clusters[stores[-1]] = np.load(file).reshape(len(stores[-1]))
            except (EOFError, ValueError):
                log.warning("warning: %s is damaged, so its pairs belong to every domain.", file)
    return Memory(stores, clusters=clusters)


def read_store(paths: Sequence[Path], src: str, tgt: str, encoding: str | None = None) -> Store:
    """The pairs in users' files and folders. A team's first memory is empty, and no error."""
    from domainmt.corpus.reading import NothingUsable, read_corpus

    def pairs() -> Iterator[Pair]:
        for path in paths:
            try:
                yield from read_corpus([path], src, tgt, encoding=encoding)
            except NothingUsable as error:
                log.warning("warning: the memory has no pairs from %s: %s.", path, error.cause)

    return Store.of(pairs())
