"""Stored pairs with their indexes. The pairs are the truth: an index can always be made again."""

import hashlib
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self
from zlib import crc32

import pyarrow as pa

from domainmt.corpus.table import BATCH_ROWS, SCHEMA, read_batches
from domainmt.errors import InputError
from domainmt.memory.index import Index, terms_of, words_of
from domainmt.storage import atomic, cache_folder, digest, read_metadata, write_metadata
from domainmt.text.pair import Pair, exact_key

log = logging.getLogger(__name__)

_FORMAT = 1  # it rises with any change to what the terms of a text are
_METADATA = "index.json"
_WORTH_CACHING = 2000  # pairs


@dataclass(frozen=True, eq=False)
class Store:
    table: pa.Table
    exact: Index
    similar: Index

    @classmethod
    def of(cls, pairs: Iterable[Pair]) -> Self:
        """With an index from the cache, if it has one."""
        return cls._opened(_table(pairs), None)

    @classmethod
    def read(cls, table: Path, index: Path) -> Self:
        """From a table with no blank side, and the index that `save_index` wrote if it is sound."""
        return cls._opened(pa.Table.from_batches(read_batches(table), SCHEMA), index)

    @classmethod
    def _opened(cls, table: pa.Table, index: Path | None) -> Self:
        sources = _digest(table)
        cached = cache_folder("memory") / sources
        for folder in filter(None, (index, cached)):
            with suppress(OSError, InputError, KeyError, AttributeError, TypeError):
                stated = read_metadata(folder / _METADATA, _FORMAT)
                if stated == {"sources": sources, "arrays": digest(folder / "arrays")}:
                    arrays = folder / "arrays"
                    return cls(table, Index.load(arrays / "exact"), Index.load(arrays / "similar"))
        store = cls._indexed(table)
        if len(table) >= _WORTH_CACHING:
            with suppress(OSError):  # a cache that cannot be written to costs only time
                store.save_index(cached)
        return store

    @classmethod
    def anew(cls, pairs: Iterable[Pair]) -> Self:
        """With an index that is made now, and kept nowhere."""
        return cls._indexed(_table(pairs))

    @classmethod
    def _indexed(cls, table: pa.Table) -> Self:
        if len(table) >= _WORTH_CACHING:
            log.info("Indexing %s stored pairs.", f"{len(table):,}")
        exact = Index.build([exact_term(text)] for text in _sources(table))
        return cls(table, exact, Index.build(terms_of(words_of(text)) for text in _sources(table)))

    def save_index(self, folder: Path) -> None:
        with atomic(folder) as scratch:
            self.exact.save(scratch / "arrays" / "exact")
            self.similar.save(scratch / "arrays" / "similar")
            fields = {"sources": _digest(self.table), "arrays": digest(scratch / "arrays")}
            write_metadata(scratch / _METADATA, _FORMAT, fields)

    def __add__(self, later: Self) -> Self:
        table = pa.concat_tables([self.table, later.table]).combine_chunks()
        return type(self)(table, self.exact + later.exact, self.similar + later.similar)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, row: int) -> Pair:
        return Pair(*[column[row].as_py() for column in self._columns])

    @cached_property
    def _columns(self) -> list[pa.ChunkedArray]:
        return list(self.table.columns)

    def equal_to(self, text: str) -> Iterator[Pair]:
        """The pairs with this source, the newest first."""
        pairs = (self[row] for row in self.exact.holding(exact_term(text))[::-1])
        return (pair for pair in pairs if exact_key(pair.src) == exact_key(text))


def usable(pairs: Iterable[Pair]) -> Iterator[Pair]:
    return (pair for pair in pairs if pair.src.strip() and pair.tgt.strip())


def _table(pairs: Iterable[Pair]) -> pa.Table:
    rows, batches = usable(pairs), []
    while batch := list(islice(rows, BATCH_ROWS)):
        batches.append(pa.record_batch(list(zip(*batch, strict=True)), schema=SCHEMA))
    return pa.Table.from_batches(batches, SCHEMA)


def _sources(table: pa.Table) -> Iterator[str]:
    return (text for chunk in table["src"].chunks for text in chunk.to_pylist())


def exact_term(text: str) -> int:
    return crc32(exact_key(text).encode(errors="replace"))


def _digest(table: pa.Table) -> str:
    hashed = hashlib.sha256(str(_FORMAT).encode())
    for chunk in table["src"].chunks:
        hashed.update(repr(chunk.to_pylist()).encode())
    return hashed.hexdigest()
