"""Frozen linear layers, in float32 or in 8 bits."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from domainmt.models.int8 import Int8Matrix

Function = Callable[[torch.Tensor], torch.Tensor]


class Product(torch.nn.Module):
    """A linear layer that keeps no hold on the model's tensors."""

    def __init__(
        self, weight: torch.Tensor, bias: torch.Tensor | None, int8: bool, rectified: bool = False
    ) -> None:
        """If `rectified`, it takes only the positive part of its inputs."""
        super().__init__()
        self.weight = weight.new_empty(0)  # models read its type
        self._bias = bias.detach().clone() if bias is not None and bias.any() else None
        self._matrix: Function
        if rectified:
            self._matrix = _Rectified(weight.detach(), int8)
        elif int8:
            self._matrix = Int8Matrix(weight)
        else:
            self._matrix = partial(torch.matmul, other=weight.detach().T.clone())

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs = self._matrix(inputs)
        return outputs if self._bias is None else outputs.add_(self._bias)


class _Rectified:
    """`relu(inputs) @ weight.T`, from the few units that a trained network leaves above zero."""

    def __init__(self, weight: torch.Tensor, int8: bool) -> None:
        rows = weight.T.contiguous()
        self._rows = torch.ops.quantized.embedding_bag_byte_prepack(rows) if int8 else rows
        self._sum = (
            torch.ops.quantized.embedding_bag_byte_rowwise_offsets
            if int8
            else lambda rows, units, starts, **weights: torch.nn.functional.embedding_bag(
                units, rows, starts, mode="sum", **weights
            )
        )

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        values, width = inputs.numpy().ravel(), inputs.shape[-1]
        active = np.flatnonzero(values > 0)
        starts = active.searchsorted(np.arange(0, len(values), width))
        outputs: torch.Tensor = self._sum(
            self._rows,
            torch.from_numpy(active - active // width * width),  # numpy's % is far slower
            torch.from_numpy(starts),
            per_sample_weights=torch.from_numpy(values[active]),
        )
        return outputs.view(*inputs.shape[:-1], -1)
