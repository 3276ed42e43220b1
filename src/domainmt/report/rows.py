"""The little that the report needs of a table that may have millions of rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow.dataset import dataset


@dataclass(frozen=True)
class Labels:
    names: list[str]  # the commonest first
    codes: np.ndarray  # (rows,): a place in `names`, or -1

    @classmethod
    def read(cls, table: Path) -> Self:
        column = pq.read_table(table, columns=["label"], read_dictionary=["label"])["label"]
        sizes = {each["values"]: each["counts"] for each in column.value_counts().to_pylist()}
        names = sorted(filter(None, sizes), key=lambda name: (-sizes[name], name))
        codes = pc.index_in(column, pa.array(names, pa.string())).fill_null(-1)
        return cls(names, codes.to_numpy())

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
    rows = np.unique(rows)
    texts = dataset(table).take(rows, columns=["src"], batch_readahead=1)["src"].to_pylist()
    return dict(zip(rows.tolist(), texts, strict=True))
