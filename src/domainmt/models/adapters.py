"""What training changes in a backbone: LoRA adapters, or all of its weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save_file

from domainmt.models.int8 import use_int8
from domainmt.models.loading import read_tensors
from domainmt.storage import atomic, read_metadata, write_metadata

_FORMAT = 1
_INT8_WIDTH = 256  # in a narrower model, rounding costs more time than it saves
_DOWN, _UP = ".lora_A.default.weight", ".lora_B.default.weight"

Tensors = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Tuning:
    """Trained tensors by parameter name: weights, and with a `scale` also LoRA factors."""

    tensors: Tensors
    scale: float | None

    @classmethod
    @torch.no_grad()
    def between(cls, model: Any, goal: Any, rank: int) -> Self:
        """What turns `model` into `goal`. A change of at most this rank is kept as factors."""
        tensors, goals = {}, dict(goal.named_parameters())
        for name, weight in model.named_parameters():
            if torch.equal(weight, goals[name]):
                continue
            if name.endswith(".weight") and (factors := _factors(goals[name] - weight, rank)):
                layer = name.removesuffix(".weight")
                tensors[layer + _UP] = factors[0] / _magnitude(weight)
                tensors[layer + _DOWN] = factors[1]
            else:
                tensors[name] = goals[name].detach()
        return cls({name: tensor.contiguous() for name, tensor in tensors.items()}, 1.0)

    def apply(self, model: Any) -> Any:
        """Merge into a plain copy of the backbone that was trained, and return it."""
        return apply_blend(model, [(self, 1.0)])

    def change(self, name: str, weight: torch.Tensor) -> torch.Tensor | None:
        """How far training moved the backbone's parameter of this name, if it did."""
        if name in self.tensors:
            return self.tensors[name].to(weight) - weight
        layer = name.removesuffix(".weight")
        if self.scale is None or layer + _DOWN not in self.tensors:
            return None
        product = self.tensors[layer + _UP] @ self.tensors[layer + _DOWN]
        return product.to(weight).mul_(self.scale * _magnitude(weight))

    def save(self, folder: Path) -> None:
        with atomic(folder) as scratch:
            write_metadata(scratch / "tuning.json", _FORMAT, {"scale": self.scale})
            save_file(self.tensors, scratch / "tuning.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        fields = read_metadata(folder / "tuning.json", _FORMAT)
        return cls(read_tensors(load_file, folder / "tuning.safetensors"), fields["scale"])


@torch.no_grad()
def apply_blend(model: Any, blend: Sequence[tuple[Tuning, float]]) -> Any:
    """Add a weighted sum of the tunings' changes to a plain copy of their backbone."""
    for name, weight in model.named_parameters():
        if len(blend) == 1 and blend[0][1] == 1 and name in blend[0][0].tensors:
            weight.copy_(blend[0][0].tensors[name])  # adding the difference would round
            continue
        changes = [(tuning.change(name, weight), share) for tuning, share in blend]
        for change, share in changes:
            if change is not None:
                weight.add_(change, alpha=share)
    return model


def add_adapters(model: Any, rank: int, scale: float) -> None:
    """Freeze the model, and add a LoRA adapter to every projection but the output layer.

    An adapter's output is multiplied by `scale` and by the magnitude of the weights beside it.
    T5's differ twentyfold between layers, so one fixed multiplier would starve most of them.
    """
    import peft  # slow to import, and translation does without it

    head = model.get_output_embeddings()
    layers = [
        name
        for name, module in model.named_modules()
        if isinstance(module, torch.nn.Linear) and module is not head
    ]
    peft.inject_adapter_in_model(
        peft.LoraConfig(r=rank, lora_alpha=rank, target_modules=layers), model
    )
    for layer in map(model.get_submodule, layers):
        layer.set_scale("default", scale * _magnitude(layer.weight))
    if hasattr(model, "fusion"):  # its projection starts at zero, so it is trained whole
        model.fusion.requires_grad_()


def round_frozen(model: Any, precision: str) -> None:
    """Run the layers that adapters leave frozen in 8 bits, if `precision` allows it."""
    if precision == "int8" or (precision == "auto" and model.config.hidden_size >= _INT8_WIDTH):
        linear = (layer for layer in model.modules() if isinstance(layer, torch.nn.Linear))
        use_int8(model, gradients=True, keep={one for one in linear if one.weight.requires_grad})


def _factors(change: torch.Tensor, rank: int) -> tuple[torch.Tensor, torch.Tensor] | None:
    """(outputs, rank) and (rank, inputs), if their product is the change but for rounding."""
    if change.ndim != 2 or 2 * rank >= min(change.shape):
        return None
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        left, sizes, right = torch.svd_lowrank(change, rank)
    up, down = left * sizes, right.T
    return (up, down) if (up @ down - change).norm() <= 1e-3 * change.norm() else None


def _magnitude(weight: torch.Tensor) -> float:
    """The root mean square."""
    return float(weight.detach().double().square().mean().sqrt())


def unfreeze(model: Any) -> None:
    """Make every learned weight trainable."""
    for module in model.modules():
        fixed = "Sinusoidal" in type(module).__name__  # a table of positions
        for parameter in module.parameters(recurse=False):
            parameter.requires_grad_(not fixed)
    if model.config.model_type == "marian" and not hasattr(model.config, "fairseq"):
        # Marian starts decoding from the padding row, which must stay zero for CTranslate2.
        # The tied output layer would move it.
        start = torch.tensor([model.config.decoder_start_token_id])
        model.get_decoder().embed_tokens.weight.register_hook(
            lambda gradient: gradient.index_fill(0, start.to(gradient.device), 0)
        )


def trainable(model: Any) -> dict[str, torch.nn.Parameter]:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
