"""Matrix products in 8 bits on the CPU, for weights that do not change."""

import warnings
from collections.abc import Collection
from functools import cache, cached_property
from typing import Any

import torch

# AVX2 adds two products in 16 bits, so one factor may have only 7. Activations vary the more.
SAFE_LEVELS = 63


def rounded(weight: torch.Tensor, levels: int) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Each input's importance, the quantised weights without it, and each output's scale."""
    weight = weight.detach().float()
    # An input that dwarfs the others meets small weights, and would use up all the levels.
    importance = weight.square().mean(0).sqrt().clamp(min=1e-12)
    weight = (weight / importance).contiguous()
    scales = weight.abs().amax(1).clamp(min=1e-12).double() / levels
    zeros = torch.zeros(len(weight), dtype=torch.long)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of deprecation
        return importance, torch.quantize_per_channel(weight, scales, zeros, 0, torch.qint8), scales


class Int8Matrix:
    """`inputs @ weight.T`. Each row has a scale of its own, so it does not depend on its batch."""

    def __init__(self, weight: torch.Tensor) -> None:
        self.importance, whole, _ = rounded(weight, SAFE_LEVELS)
        self._packed = torch.ops.quantized.linear_prepack(whole, None)

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        inputs = inputs * self.importance
        lowest, highest = inputs.amin(-1, keepdim=True), inputs.amax(-1, keepdim=True)
        # What comes out of a ReLU needs no sign.
        signed = bool((lowest < 0).any())
        scales = torch.maximum(highest, lowest.neg_()).clamp_(min=1e-20)
        step, zero = (1 / 127, 128) if signed else (1 / 255, 0)
        product: torch.Tensor = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            inputs.div_(scales), step, zero, self._packed
        )
        return product.mul_(scales)


@cache
def available() -> bool:
    """Whether this processor and this build of torch have the kernels. They are x86 only."""
    try:
        return torch.allclose(Int8Matrix(torch.eye(8))(torch.ones(2, 8)), torch.ones(2, 8))
    except (AttributeError, RuntimeError):
        return False


class Int8Linear(torch.nn.Module):
    """A frozen linear layer. With `gradients`, they pass through it to its inputs."""

    def __init__(self, layer: torch.nn.Linear, *, gradients: bool = False) -> None:
        super().__init__()
        self.matrix, self.bias = Int8Matrix(layer.weight), layer.bias
        # Models read the type of their weights even where the values are of no use.
        self.weight = layer.weight if gradients else layer.weight.new_empty(0)

    @cached_property
    def transposed(self) -> Int8Matrix:
        return Int8Matrix(self.weight.T)

    @cached_property
    def mean_row(self) -> torch.Tensor:
        return self.weight.mean(0)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        tracked = inputs.requires_grad and torch.is_grad_enabled()
        outputs = _Product.apply(inputs, self) if tracked else self.matrix(inputs)
        return outputs if self.bias is None else outputs + self.bias


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: torch.Tensor, layer: Int8Linear) -> torch.Tensor:
        ctx.layer = layer
        return layer.matrix(inputs)

    @staticmethod
    def backward(ctx: Any, by_outputs: torch.Tensor) -> tuple[torch.Tensor, None]:
        return ctx.layer.transposed(by_outputs), None


def use_int8(
    module: torch.nn.Module, *, gradients: bool = False, keep: Collection[torch.nn.Module] = ()
) -> None:
    """Swap the linear layers of a module on the CPU, but for those to `keep`, where that works."""
    if not available():
        return
    for parent in list(module.modules()):
        for name, layer in parent.named_children():
            if type(layer) is torch.nn.Linear and layer not in keep and layer.weight.is_cpu:
                setattr(parent, name, Int8Linear(layer, gradients=gradients))
