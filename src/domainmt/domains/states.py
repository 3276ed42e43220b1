"""The states that a model's layers give, and their means over a sentence."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from domainmt.compute import hardware
from domainmt.engines.base import Search, output_limit
from domainmt.engines.pytorch import TorchEngine
from domainmt.errors import InputError
from domainmt.models.codec import Codec, Ids
from domainmt.models.padding import pad_rows


def encoder_of(model: Any) -> Any:
    return model.get_encoder() if model.config.is_encoder_decoder else model


def layers_of(stack: Any) -> torch.nn.ModuleList:
    """The layers of an encoder or a decoder."""
    layers = next((m for m in stack.modules() if isinstance(m, torch.nn.ModuleList)), None)
    if not layers or "Group" in type(layers[0]).__name__:  # ALBERT runs one group many times
        cause = f"{type(stack).__name__} has no plain stack of layers"
        raise InputError(cause, "Choose another model.")
    return layers


@torch.inference_mode()
def encoder_means(
    encoder: Any,
    layers: Sequence[Any],
    codec: Codec,
    sources: Sequence[Ids],
    token_weights: np.ndarray | None = None,
    length: int = 0,
) -> np.ndarray:
    """(layers, sources, width). The sources are padded to at least `length`."""
    device = next(encoder.parameters()).device
    ids, mask = pad_rows(sources, codec.pad, "cpu")
    more = (0, max(0, length - ids.shape[1]))
    ids, mask = functional.pad(ids, more, value=codec.pad), functional.pad(mask, more)
    rough = token_weights is not None and hardware.has_bfloat16()
    with _recording(layers) as calls, torch.autocast(device.type, torch.bfloat16, enabled=rough):
        encoder(input_ids=ids.to(device), attention_mask=mask.long().to(device))
    if token_weights is None:
        return np.stack([_mean(states, mask.to(device)) for [states] in calls])
    weights = (torch.from_numpy(token_weights[ids.numpy()]) * mask).to(device)
    return np.stack([_mean(functional.normalize(own.float(), dim=2), weights) for [own] in calls])


@torch.inference_mode()
def decoder_means(model: Any, codec: Codec, sources: Sequence[Ids]) -> np.ndarray:
    """(layers, sources, width), over the steps of the model's own greedy translation."""
    with _recording(list(layers_of(model.get_decoder()))) as calls:
        outputs = TorchEngine(model, codec).generate(sources, Search(beam=1))
    written = torch.tensor(outputs, device=model.device)
    # A row's steps run up to its end token, or to its own limit, whatever else is in the batch.
    ends, steps = written == codec.eos, torch.arange(written.shape[1], device=model.device)
    limits = written.new_tensor([output_limit(len(row), codec) for row in sources])
    taken = (ends.cumsum(1) == ends) & (steps < limits[:, None])
    by_step = (torch.stack([call[:, -1] for call in own[: len(steps)]], 1) for own in calls)
    return np.stack([_mean(states, taken) for states in by_step])


@contextmanager
def _recording(layers: Sequence[Any]) -> Iterator[list[list[torch.Tensor]]]:
    """Each layer's output at each call, (rows, tokens, width).

    The stack's own output would have passed through the norm that follows its last layer.
    """

    def keep(calls: list[torch.Tensor], _layer: Any, _inputs: Any, output: Any) -> None:
        calls.append(output[0] if isinstance(output, tuple | list) else output)

    recorded: list[list[torch.Tensor]] = [[] for _ in layers]
    with ExitStack() as hooks:
        for layer, calls in zip(layers, recorded, strict=True):
            hooks.enter_context(layer.register_forward_hook(partial(keep, calls)))
        yield recorded


def _mean(states: torch.Tensor, weights: torch.Tensor) -> np.ndarray:
    totals = weights.float().sum(1, keepdim=True).clamp(1e-9)
    return ((states * weights[..., None]).sum(1) / totals).cpu().numpy()
