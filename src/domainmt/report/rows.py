"""The little that the report needs of a table that may have millions of rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from domainmt.corpus.table import read_batches


@dataclass(frozen=True)
class Labels:
    names: list[str]  # the commonest first
    codes: np.ndarray  # (rows,): a place in `names`, or -1

    @classmethod
    def read(cls, table: Path) -> Self:
        numbers: dict[str, int] = {"": 0}
        parts = []
        for batch in read_batches(table, ["label"]):
            column = batch["label"].fill_null("").dictionary_encode()
            own = [numbers.setdefault(name, len(numbers)) for name in column.dictionary.to_pylist()]
            parts.append(np.array(own, np.int32)[column.indices.to_numpy()])
        codes, names = np.concatenate(parts), list(numbers)
        sizes = np.bincount(codes, minlength=len(names))
        order = sorted(range(1, len(names)), key=lambda n: (-sizes[n], names[n]))
        ranks = np.full(len(names), -1, np.int32)
        ranks[order] = np.arange(len(order))
        return cls([names[n] for n in order], ranks[codes])

    def counts(self, clusters: np.ndarray, k: int) -> np.ndarray:
        """(labels, k): the rows of each label in each cluster."""
        known = self.codes >= 0
        cells = self.codes[known].astype(np.int64) * k + clusters[known]
        return np.bincount(cells, minlength=len(self.names) * k).reshape(-1, k)


def draw(rows: int, most: int) -> np.ndarray:
    """The numbers of a random sample, in order, and the same every time."""
    return np.sort(np.random.default_rng(0).choice(rows, min(rows, most), replace=False))


def read_sources(table: Path, rows: np.ndarray) -> dict[int, str]:
    """The source text of these rows, in one pass."""
    rows, first, texts = np.unique(rows), 0, []
    for batch in read_batches(table, ["src"]):
        start, end = np.searchsorted(rows, (first, first + len(batch)))
        texts += batch["src"].take(rows[start:end] - first).to_pylist()
        first += len(batch)
    return dict(zip(rows.tolist(), texts, strict=True))
