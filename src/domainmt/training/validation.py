"""Scores that rank models on dev text."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from domainmt.engines.base import Encoded, Engine, Search, SteerableEngine, run_alone
from domainmt.engines.forcing import FORCED_TOKENS, force
from domainmt.engines.scheduler import AtOnce
from domainmt.evaluation.metrics import bleu_metric
from domainmt.models.backbone import Backbone
from domainmt.training.examples import Examples


def greedy_bleu(engine: Engine, backbone: Backbone, dev: Examples) -> float:
    """BLEU of greedy output on the masked text: enough to rank models, and quick."""
    codec, every = backbone.codec, np.arange(len(dev))
    found = engine.search(dev.sources(every), Search(beam=1, shortlist=True))
    outputs = codec.decode([hypotheses[0] if hypotheses else [] for hypotheses in found])
    references = codec.decode(dev.targets(every))
    return float(bleu_metric(backbone.tgt).corpus_score(outputs, [references]).score)


def forced_loss(engine: SteerableEngine, dev: Examples) -> float:
    """The cross-entropy, for each target token."""
    pairs = [Encoded(*pair) for pair in dev.pairs()]
    totals = run_alone(AtOnce(FORCED_TOKENS, partial(_totals, engine)), pairs)
    return -sum(totals) / dev.target_tokens(np.arange(len(dev)))


def _totals(engine: SteerableEngine, pairs: Sequence[Encoded]) -> list[float]:
    return [float(scores.sum()) for _, scores in force(engine, pairs)]
