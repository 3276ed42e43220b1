"""Dropout for CPUs, where torch's own takes a tenth of a small model's training time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

_LEVELS = 2**16


class QuickDropout(torch.overrides.TorchFunctionMode):
    """Within it, dropout gets its masks from 16 random bits a value, four values to a draw."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._bits = np.random.SFC64(seed)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        chosen = self._dropout if func is torch.nn.functional.dropout else func
        return chosen(*args, **(kwargs or {}))

    def _dropout(self, states: torch.Tensor, p: float, training: bool, inplace: bool) -> Any:
        if not (training and p):
            return states
        size, dropped = states.numel(), min(round(p * _LEVELS), _LEVELS - 1)
        kept = self._bits.random_raw(-(-size // 4)).view(np.uint16)[:size] >= dropped
        mask = torch.from_numpy(kept * np.float32(_LEVELS / (_LEVELS - dropped)))
        return states * mask.view(states.shape).to(states.dtype)
