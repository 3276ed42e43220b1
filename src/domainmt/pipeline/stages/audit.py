"""Mark the pairs that must reach neither training nor the memory."""

from functools import partial

import numpy as np

from domainmt.corpus.fates import AUDITED, FATES
from domainmt.memory.audit import Scorer, audit
from domainmt.models.architecture import SCRATCH
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.paths import AUDIT, IMPORTED
from domainmt.pipeline.remembering import stage_memo
from domainmt.storage import atomic

_TABLE = IMPORTED / "train.parquet"


def run(context: Context) -> Metrics:
    params, fates = context.params, np.zeros(0, np.uint8)
    if params.clean.audit:
        src, tgt = params.languages.src, params.languages.tgt
        fates = audit(_TABLE, src, tgt, _scorer(context))
    with atomic(AUDIT) as scratch, scratch.open("wb") as stream:
        np.save(stream, fates)
    return {rule: int((fates == FATES.index(rule)).sum()) for rule in AUDITED}


def _scorer(context: Context) -> Scorer | None:
    """The untrained backbone: one that has learned the bad pairs finds them likely."""
    model, languages = context.params.backbone, context.params.languages
    if model.name == SCRATCH:
        return None
    from domainmt.memory.scoring import PairScorer

    inputs = dict(context.inputs)  # a model on disk is among them
    del inputs[_TABLE.as_posix()]
    memo = stage_memo().of("audit", inputs)
    scorer = PairScorer(model.name, languages.src, languages.tgt, model.prefix, memo)
    return partial(context.spread, scorer)
