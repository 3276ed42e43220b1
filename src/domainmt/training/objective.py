"""Label-smoothed cross-entropy, computed at real target positions only."""

from collections.abc import Sequence
from typing import Any

import torch

from domainmt.models.codec import Codec, Ids
from domainmt.models.padding import pad_rows

# Logits held at once. On a CPU, more than this is paged in anew for every batch, which is slow.
_LOGITS = {"cpu": 6_000_000, "cuda": 256_000_000}


def summed_loss(
    model: Any, codec: Codec, sources: Sequence[Ids], targets: Sequence[Ids], smoothing: float
) -> torch.Tensor:
    """The loss, in nats, summed over all target tokens."""
    start = codec.framing.decoder_start
    source_ids, source_mask = pad_rows(sources, codec.pad, model.device)
    decoder_ids, _ = pad_rows([[*start, *ids[:-1]] for ids in targets], codec.pad, model.device)
    labels, real = pad_rows(targets, codec.pad, model.device)

    states = _decoder_states(
        model, input_ids=source_ids, attention_mask=source_mask, decoder_input_ids=decoder_ids
    )
    head = model.get_output_embeddings()
    bias = getattr(model, "final_logits_bias", head.bias)
    real_states = states[:, len(start) - 1 :][real]
    loss: torch.Tensor = _OutputLoss.apply(
        real_states, head.weight, bias, labels[real], smoothing, torch.is_grad_enabled()
    )
    return loss


def _decoder_states(model: Any, **inputs: torch.Tensor) -> torch.Tensor:
    """What the output layer would be given, (rows, positions, width), without running it."""
    given: list[torch.Tensor] = []

    def intercept(_: torch.nn.Module, arguments: tuple[torch.Tensor]) -> torch.Tensor:
        given.append(arguments[0])
        return arguments[0][:, :0]

    with model.get_output_embeddings().register_forward_pre_hook(intercept):
        model(**inputs, use_cache=False)
    return given[0]


class _OutputLoss(torch.autograd.Function):
    """The output layer and the loss as one step, so that a batch's logits never exist whole."""

    @staticmethod
    def forward(
        ctx: Any,
        states: torch.Tensor,  # (tokens, width)
        weight: torch.Tensor,  # (vocabulary, width)
        bias: torch.Tensor | None,
        labels: torch.Tensor,  # (tokens,)
        smoothing: float,
        learning: bool,
    ) -> torch.Tensor:
        vocabulary = len(weight)
        size = max(32, _LOGITS[states.device.type] // vocabulary)
        loss = torch.zeros((), device=states.device)
        ctx.by_states = torch.empty_like(states)
        ctx.by_weight = torch.zeros_like(weight) if learning and weight.requires_grad else None
        bias = bias if bias is not None and bias.any() else None
        for first in range(0, len(states), size):
            part = slice(first, first + size)
            logits = torch.nn.functional.linear(states[part], weight, bias).float()
            log_p = torch.log_softmax(logits, 1, out=logits)
            right = (torch.arange(len(log_p), device=states.device), labels[part])
            loss -= (1 - smoothing) * log_p[right].sum() + smoothing * log_p.mean(1).sum()
            if learning:
                by_logits = log_p.exp_().sub_(smoothing / vocabulary)
                by_logits[right] -= 1 - smoothing
                ctx.by_states[part] = by_logits @ weight
                if ctx.by_weight is not None:
                    ctx.by_weight += by_logits.T @ states[part]
        return loss

    @staticmethod
    def backward(ctx: Any, scale: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        by_weight = None if ctx.by_weight is None else ctx.by_weight.mul_(scale)
        return ctx.by_states * scale, by_weight, None, None, None, None
