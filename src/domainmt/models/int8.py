"""Matrix products in 8 bits for a torch model on the CPU, whose weights do not change."""

import warnings
from functools import cache

import torch

from domainmt.models.rounding import rounded

# AVX2 adds two products in 16 bits, so one factor may have only 7. Activations vary the more.
_LEVELS = 63


class Int8Linear(torch.nn.Module):
    """Each row of inputs has a scale of its own, so it does not depend on its batch."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        parts = rounded(layer.weight.detach().numpy(), _LEVELS)
        self.importance, levels, scales = map(torch.from_numpy, parts)
        zeros = torch.zeros(len(levels), dtype=torch.long)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of deprecation
            whole = torch.quantize_per_channel(
                levels * scales[:, None], scales, zeros, 0, torch.qint8
            )
        self._packed = torch.ops.quantized.linear_prepack(whole, None)
        # Models read the type of their weights even where the values are of no use.
        self.weight, self.bias = layer.weight.new_empty(0), layer.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        inputs = inputs * self.importance
        lowest, highest = inputs.amin(-1, keepdim=True), inputs.amax(-1, keepdim=True)
        # What comes out of a ReLU needs no sign.
        signed = bool((lowest < 0).any())
        scales = torch.maximum(highest, lowest.neg_()).clamp_(min=1e-20)
        step, zero = (1 / 127, 128) if signed else (1 / 255, 0)
        product: torch.Tensor = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            inputs.div_(scales), step, zero, self._packed
        ).mul_(scales)
        return product if self.bias is None else product + self.bias


@cache
@torch.no_grad()
def available() -> bool:
    """Whether this processor and this build of torch have the kernels. They are x86 only."""
    layer = torch.nn.utils.skip_init(torch.nn.Linear, 8, 8, bias=False)
    layer.weight.copy_(torch.eye(8))
    try:
        return torch.allclose(Int8Linear(layer)(torch.ones(2, 8)), torch.ones(2, 8))
    except (AttributeError, RuntimeError):
        return False


def use_int8(module: torch.nn.Module) -> None:
    """Swap the linear layers of a module on the CPU, where that works."""
    if not available():
        return
    for parent in list(module.modules()):
        for name, layer in parent.named_children():
            if type(layer) is torch.nn.Linear and layer.weight.is_cpu:
                setattr(parent, name, Int8Linear(layer))
