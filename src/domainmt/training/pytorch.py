"""Training through torch's autograd, which suits any model, method and device."""

import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
import torch

from domainmt.compute import hardware
from domainmt.compute.ranks import Ranks
from domainmt.compute.vram import Room
from domainmt.engines.base import Engine
from domainmt.engines.pytorch import TorchEngine
from domainmt.models.adapters import add_adapters, trainable, unfreeze
from domainmt.models.backbone import Backbone
from domainmt.models.codec import Codec, Ids
from domainmt.models.tuning import Arrays
from domainmt.training.dropout import QuickDropout
from domainmt.training.examples import Examples
from domainmt.training.objective import summed_loss
from domainmt.training.optimised import Optimised
from domainmt.training.recipe import BETAS, MAX_GRADIENT_NORM, Recipe

_Work = Callable[[Sequence[Ids], Sequence[Ids]], torch.Tensor]


class TorchLearner(Optimised):
    def __init__(self, backbone: Backbone, recipe: Recipe) -> None:
        self._codec, self._recipe, device = backbone.codec, recipe, hardware.device()
        self._model, self._room = backbone.load_model(recipe.dropout), Room(sys.maxsize)
        torch.manual_seed(recipe.seed)
        if recipe.method == "lora":
            add_adapters(self._model, recipe.rank, recipe.scale)
        else:
            unfreeze(self._model)
        weights = trainable(self._model.to(device))
        super().__init__(weights, torch.optim.Adam(weights.values(), betas=BETAS, fused=True))
        self._quick_dropout = device == "cpu" and recipe.method == "full"
        by_default = recipe.precision == "auto" and hardware.has_bfloat16()
        mixed = recipe.precision == "bfloat16" or by_default
        self._autocast = partial(torch.autocast, device, torch.bfloat16, enabled=mixed)

    def backward(
        self, examples: Examples, batches: Sequence[np.ndarray], tokens: int, seed: int
    ) -> list[float]:
        torch.manual_seed(seed)
        dropout = QuickDropout(seed) if self._quick_dropout else nullcontext()
        model, smoothing, fitted = (
            self._model.train(),
            self._recipe.label_smoothing,
            self._room.tokens,
        )

        def learn(sources: Sequence[Ids], targets: Sequence[Ids]) -> torch.Tensor:
            with self._autocast(), dropout:
                loss = summed_loss(model, self._codec, sources, targets, smoothing)
            (loss / tokens).backward()
            return loss.detach()

        losses = [
            one for batch in batches for one in _in_pieces(learn, examples, batch, self._room)
        ]
        if self._room.tokens == fitted:
            return [loss.item() for loss in losses]
        model.zero_grad()  # running out of memory has spoilt them
        return self.backward(examples, batches, tokens, seed)

    def update(self, rate: float, ranks: Ranks) -> None:
        weights = self.weights.values()
        for weight in weights if ranks.size > 1 else ():
            if weight.grad is None:  # this rank had no rows
                weight.grad = torch.zeros_like(weight)
        ranks.sum_in_place(weight.grad for weight in weights)
        torch.nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM)
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        self.optimizer.zero_grad()

    def dev_loss(self, dev: Examples) -> float:
        with self._autocast():
            return dev_loss(self._model.eval(), self._codec, dev, self._recipe)

    def engine(self) -> Engine:
        return TorchEngine(self._model.eval(), self._codec)

    def snapshot(self) -> Arrays:
        return {
            name: own.detach().to("cpu", copy=True).numpy() for name, own in self.weights.items()
        }


@torch.no_grad()
def dev_loss(model: Any, codec: Codec, dev: Examples, recipe: Recipe) -> float:
    """The training objective, for each target token."""
    total, tokens, room = 0.0, 0, Room(sys.maxsize)
    loss = partial(summed_loss, model, codec, smoothing=recipe.label_smoothing)
    for batch in dev.batches(recipe.batch_tokens):
        total += sum(value.item() for value in _in_pieces(loss, dev, batch, room))
        tokens += dev.target_tokens(batch)
    return total / tokens


def _in_pieces(
    work: _Work, examples: Examples, batch: np.ndarray, room: Room
) -> list[torch.Tensor]:
    """`work` of a batch's sources and targets, in as many pieces as the GPU's memory demands."""
    sources, targets = examples.sources(batch), examples.targets(batch)
    lengths = [max(map(len, sides)) for sides in zip(sources, targets, strict=True)]

    def of_rows(rows: np.ndarray) -> torch.Tensor:
        return work([sources[row] for row in rows], [targets[row] for row in rows])

    return [result for _, result in room.map(of_rows, lengths, np.arange(len(batch)))]
