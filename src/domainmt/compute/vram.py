"""Batches that are sized to a GPU's memory, and made smaller when it runs out."""

import gc
import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
import torch

from domainmt.compute.batches import by_length
from domainmt.errors import InputError

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_SHARE = 0.5  # of the free VRAM, since a token's bytes are a guess
_MOST_TOKENS = 2**16  # a GPU is busy well before this, and longer batches hold more padding


@dataclass
class Room:
    """How many tokens, padding included, a batch may hold. Keep one for as long as its model."""

    tokens: int

    @classmethod
    def on_gpu(cls, token_bytes: float) -> Self:
        """Ask once the model is on the GPU."""
        free, _ = torch.cuda.mem_get_info()
        fitting = max(1, min(int(free * _SHARE / token_bytes), _MOST_TOKENS))
        return cls(2 ** (fitting.bit_length() - 1))  # so that like runs get the same batches

    def map(
        self,
        work: Callable[[np.ndarray], Result],
        lengths: Sequence[int] | np.ndarray,
        order: np.ndarray | None = None,
    ) -> Iterator[tuple[np.ndarray, Result]]:
        """The row numbers of each batch, and `work` of them. Rows go as in `by_length`."""
        lengths = np.asarray(lengths)
        waiting = deque(by_length(lengths, self.tokens, order))
        while waiting:
            rows = waiting[0]
            try:
                result = work(rows)
            except torch.OutOfMemoryError:
                pass  # until the error is dropped, it holds on to the batch's tensors
            else:
                yield waiting.popleft(), result
                continue
            self._shrink(len(rows), int(lengths[rows].max()))
            waiting = deque(by_length(lengths, self.tokens, np.concatenate(waiting)))

    def _shrink(self, rows: int, longest: int) -> None:
        """Make room, after a batch of this shape did not fit."""
        if rows == 1:
            raise InputError(
                f"the GPU's memory does not hold even one sentence of {longest} tokens",
                "Free the GPU, or choose a smaller model. An empty CUDA_VISIBLE_DEVICES "
                "uses the CPU.",
            )
        self.tokens = min(self.tokens, rows * longest) // 2
        log.warning("The GPU's memory ran out, so it now gets %d tokens at once.", self.tokens)
        gc.collect()
        torch.cuda.empty_cache()
