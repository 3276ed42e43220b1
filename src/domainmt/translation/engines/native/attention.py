"""Attention without padding, over keys and values that stay where they were first written.

Each token has a slot in a cache, and a hypothesis is a list of slots. So hypotheses share their
source and their common past, and one batch holds sentences at any stage of their search.
"""

import warnings
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")

_PAGE = 16  # slots that are lent together, so that a sentence's lie side by side


class Cache:
    def __init__(self, layers: int, heads: int, width: int, slots: int) -> None:
        self.heads = heads
        self.stored = torch.empty(layers, 2, heads, 0, width)  # keys and values, by slot
        self._free: list[int] = []  # the first slot of each page
        self._grow(-(-slots // _PAGE) * _PAGE)

    @property
    def slots(self) -> int:
        return self.stored.shape[3]

    def write(self, layer: int, slots: torch.Tensor, keys_and_values: torch.Tensor) -> None:
        """`keys_and_values` is (slots, 2 * heads * width)."""
        by_head = keys_and_values.unflatten(1, (2, self.heads, -1)).permute(1, 2, 0, 3)
        self.stored[layer].index_copy_(2, slots, by_head)

    def lend(self) -> range:
        if not self._free:
            self._grow(2 * self.slots)
        first = self._free.pop()
        return range(first, first + _PAGE)

    def take_back(self, pages: Sequence[range]) -> None:
        self._free += (page.start for page in reversed(pages))

    def _grow(self, slots: int) -> None:
        old, before = self.stored, self.slots
        # numpy asks the system for large pages, which makes scattered reading quicker.
        self.stored = torch.from_numpy(np.empty((*old.shape[:3], slots, old.shape[4]), np.float32))
        self.stored[:, :, :, :before] = old
        self._free += reversed(range(before, slots, _PAGE))


class Lease:
    """The slots of one sentence, which are given back together."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._pages: list[range] = []
        self._unused: list[int] = []

    def slot(self) -> int:
        if not self._unused:
            self._pages.append(self._cache.lend())
            self._unused += reversed(self._pages[-1])
        return self._unused.pop()

    def end(self) -> None:
        self._cache.take_back(self._pages)


class Attention:
    """Of each row of a batch to its own list of slots, in any layer."""

    def __init__(
        self, cache: Cache, slots: Sequence[Sequence[int]], bias: np.ndarray | None = None
    ) -> None:
        """`bias` is (heads, distance from a list's last slot)."""
        self._cache = cache
        heads = cache.heads
        lengths = np.fromiter(map(len, slots), np.int64)
        flat = np.fromiter(chain.from_iterable(slots), np.int64)
        if bias is None:
            added = np.zeros(heads * len(flat), np.float32)
        else:
            added = bias[:, lengths.cumsum().repeat(lengths) - np.arange(1, len(flat) + 1)].ravel()
        # From here on a row is one head of one hypothesis, and the heads come one after another.
        self._lengths = np.tile(lengths, heads)
        bounds = np.concatenate([[0], self._lengths.cumsum()])
        self._starts = bounds[:-1]
        self._bounds = torch.from_numpy(bounds)
        self._columns = torch.from_numpy((np.arange(heads)[:, None] * cache.slots + flat).ravel())
        self._wanted = sparse_rows(self._bounds, self._columns, added, heads * cache.slots)

    def __call__(self, layer: int, queries: torch.Tensor) -> torch.Tensor:
        """`queries`, already scaled, and the result are (rows, heads * width)."""
        heads, rows = self._cache.heads, len(queries)
        keys, values = self._cache.stored[layer].flatten(1, 2).unbind()
        queries = queries.view(rows, heads, -1).transpose(0, 1).reshape(heads * rows, -1)
        scores = torch.sparse.sampled_addmm(self._wanted, queries, keys.T).values().numpy()
        scores -= np.maximum.reduceat(scores, self._starts).repeat(self._lengths)
        np.exp(scores, out=scores)
        scores /= np.add.reduceat(scores, self._starts).repeat(self._lengths)
        mixed = torch.nn.functional.embedding_bag(
            self._columns,
            values,
            self._bounds,
            mode="sum",
            per_sample_weights=torch.from_numpy(scores),
            include_last_offset=True,
        )
        return mixed.view(heads, rows, -1).transpose(0, 1).reshape(rows, -1)


def sparse_rows(
    bounds: torch.Tensor, columns: torch.Tensor, values: np.ndarray, width: int
) -> torch.Tensor:
    """The entries of a product that `sampled_addmm` is to compute. It takes them in any order."""
    size = (len(bounds) - 1, width)
    return torch.sparse_csr_tensor(
        bounds, columns, torch.from_numpy(values), size, check_invariants=False
    )
