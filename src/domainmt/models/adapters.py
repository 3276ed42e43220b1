"""Which of a torch model's weights are trained: LoRA adapters, or all of its own."""

from typing import Any

import torch

from domainmt.models.tuning import magnitude

Tensors = dict[str, torch.Tensor]


def add_adapters(model: Any, rank: int, scale: float) -> None:
    """Freeze the model, and add a LoRA adapter to every projection but the output layer."""
    import peft  # slow to import, and training all weights does without it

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
        layer.set_scale("default", scale * magnitude(layer.weight.detach().numpy()))
    if hasattr(model, "fusion"):  # its projection starts at zero, so it is trained whole
        model.fusion.requires_grad_()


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
