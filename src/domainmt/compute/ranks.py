"""One process's place among those that train a model together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

Value = TypeVar("Value")

_BUCKET = 2**24  # gradient values sent at once


@dataclass(frozen=True)
class Ranks:
    """Beyond a size of 1, every rank must make the same calls, in torch's default process group."""

    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share(self, batches: Sequence[np.ndarray]) -> list[np.ndarray]:
        """This rank's part of one update: whole batches while they go round, then rows of each."""
        whole = len(batches) - len(batches) % self.size
        rows = (batch[self.rank :: self.size] for batch in batches[whole:])
        return [*batches[self.rank : whole : self.size], *filter(len, rows)]

    def from_leader(self, find: Callable[[], Value]) -> Value:
        """What the leader alone finds, so that no rounding can set the ranks apart."""
        if self.size == 1:
            return find()
        from torch import distributed

        found: list = [find() if self.leads else None]
        distributed.broadcast_object_list(found)
        value: Value = found[0]
        return value

    def total(self, values: Sequence[float]) -> Sequence[float]:
        """Terms whose sum is that of all ranks' values."""
        if self.size == 1:
            return values
        total = np.array([sum(values)], np.float64)
        self.sum_in_place([total])
        return [total.item()]

    def sum_in_place(self, arrays: Iterable[Any]) -> None:
        """Arrays or tensors, all of one type."""
        if self.size == 1:
            return
        import torch

        buckets: list[list[torch.Tensor]] = [[]]
        held = 0
        for tensor in map(torch.as_tensor, arrays):
            if held >= _BUCKET:
                buckets.append([])
                held = 0
            buckets[-1].append(tensor)
            held += tensor.numel()
        for tensors in buckets:
            flat = torch.cat([tensor.reshape(-1) for tensor in tensors])
            torch.distributed.all_reduce(flat)
            sums = flat.split([tensor.numel() for tensor in tensors])
            for tensor, summed in zip(tensors, sums, strict=True):
                tensor.copy_(summed.view_as(tensor))


ALONE = Ranks()
