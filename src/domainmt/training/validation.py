"""Scores on dev text, taken during training."""

import sys
from functools import partial
from typing import Any

import torch

from domainmt.compute.vram import Room
from domainmt.engines.base import Engine, Search
from domainmt.engines.pytorch import TorchEngine
from domainmt.evaluation.metrics import bleu_metric
from domainmt.models.backbone import Backbone
from domainmt.models.codec import Codec
from domainmt.training.examples import Examples
from domainmt.training.objective import summed_loss
from domainmt.training.pieces import in_pieces
from domainmt.training.recipe import Recipe


@torch.no_grad()
def dev_loss(model: Any, codec: Codec, dev: Examples, recipe: Recipe) -> float:
    """The training objective, for each target token."""
    total, tokens, room = 0.0, 0, Room(sys.maxsize)
    loss = partial(summed_loss, model, codec, smoothing=recipe.label_smoothing)
    for batch in dev.batches(recipe.batch_tokens):
        total += sum(value.item() for value in in_pieces(loss, dev, batch, room))
        tokens += dev.target_tokens(batch)
    return total / tokens


def dev_bleu(model: Any, backbone: Backbone, dev: Examples) -> float:
    return greedy_bleu(TorchEngine(model, backbone.codec), backbone, dev)


def greedy_bleu(engine: Engine, backbone: Backbone, dev: Examples) -> float:
    """BLEU of greedy output on the masked text: enough to rank models, and quick."""
    codec, every = backbone.codec, torch.arange(len(dev)).numpy()
    found = engine.search(dev.sources(every), Search(beam=1, shortlist=True))
    outputs = codec.decode([hypotheses[0] if hypotheses else [] for hypotheses in found])
    references = codec.decode(dev.targets(every))
    return float(bleu_metric(backbone.tgt).corpus_score(outputs, [references]).score)
