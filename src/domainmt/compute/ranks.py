"""One process's place among those that train a model together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import distributed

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
        found: list = [find() if self.leads else None]
        distributed.broadcast_object_list(found)
        value: Value = found[0]
        return value

    def total(self, values: Sequence[float]) -> Sequence[float]:
        """Terms whose sum is that of all ranks' values."""
        if self.size == 1:
            return values
        total = torch.tensor(sum(values), dtype=torch.float64)
        distributed.all_reduce(total)
        return [total.item()]

    def sum_gradients(self, weights: Iterable[torch.nn.Parameter]) -> None:
        if self.size == 1:
            return
        buckets: list[list[torch.Tensor]] = [[]]
        held = 0
        for weight in weights:
            if weight.grad is None:  # this rank had no rows
                weight.grad = torch.zeros_like(weight)
            if held >= _BUCKET:
                buckets.append([])
                held = 0
            buckets[-1].append(weight.grad)
            held += weight.numel()
        for gradients in buckets:
            flat = torch.cat([gradient.reshape(-1) for gradient in gradients])
            distributed.all_reduce(flat)
            sums = flat.split([gradient.numel() for gradient in gradients])
            for gradient, summed in zip(gradients, sums, strict=True):
                gradient.copy_(summed.view_as(gradient))


ALONE = Ranks()
