"""The fallback `blend`: the baseline, with its weights moved back towards the backbone.

This is weight interpolation, as in WiSE-FT. A share is how much of the fine-tuning stays.
"""

import logging
from collections.abc import Callable
from functools import cache
from itertools import takewhile

from domainmt.corpus.table import count_rows, read_table
from domainmt.engines.choice import trial_engine
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone, Tuned
from domainmt.models.tuning import Tuning
from domainmt.pipeline.paths import BACKBONE, BASELINE, GENERAL_DEV, part_table
from domainmt.training.examples import Examples
from domainmt.training.recipe import Recipe
from domainmt.training.validation import greedy_bleu

log = logging.getLogger(__name__)

_SHARES = (1.0, 0.75, 0.5, 0.25)  # never 0: only training teaches a model to place masked markup
_KEEP = 0.8  # of the baseline's gain on its own domains, some of whose text the fallback gets
MOST_PAIRS = 1000  # that score a model


def way_back(recipe: Recipe) -> Tuning:
    """What turns the baseline into the backbone. After LoRA, it is as small as an expert."""
    baseline, backbone = (Backbone.open(folder).weights() for folder in (BASELINE, BACKBONE))
    return Tuning.between(baseline, backbone, recipe.rank)


def choose_share(recipe: Recipe) -> tuple[float, dict[float, float]]:
    """The share, and the BLEU of each one that was tried."""
    baseline, back = Backbone.open(BASELINE), way_back(recipe)
    general = general_text()
    text = general or Examples.encode(read_table(part_table("dev")), baseline.codec)
    scores: dict[float, float] = {}
    if not (len(text) and back.tensors):
        return 1.0, scores

    @cache
    def bleu(share: float) -> float:
        engine = trial_engine(Tuned(baseline, [(back, 1 - share)]))
        scores[share] = greedy_bleu(engine, baseline, text.at_most(MOST_PAIRS))
        log.info("At a share of %s, the blend has %.2f BLEU.", share, scores[share])
        return scores[share]

    return max(_SHARES, key=bleu) if general else furthest_back(bleu), scores


def furthest_back(bleu: Callable[[float], float]) -> float:
    """The least share down to which most of the gain on the training domains stays."""
    floor = bleu(1.0) - (1 - _KEEP) * max(0.0, bleu(1.0) - bleu(0.0))
    return [*takewhile(lambda share: bleu(share) >= floor, _SHARES)][-1]


def general_text() -> Examples | None:
    """The pairs of `data.general_dev`, if there are any."""
    table = part_table(GENERAL_DEV)
    if not count_rows(table):
        return None
    text = Examples.encode(read_table(table), Backbone.open(BACKBONE).codec)
    if not len(text):
        cause = "every pair of data.general_dev is too long, or has unmatched markup"
        raise InputError(cause, "Give sentence pairs.", file=table)
    return text
