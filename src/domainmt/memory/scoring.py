"""What a model that was never trained on some pairs makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from domainmt.engines.base import Encoded, SteerableEngine, run_alone
from domainmt.engines.choice import trial_engine
from domainmt.engines.forcing import FORCED_TOKENS, force
from domainmt.engines.scheduler import AtOnce
from domainmt.memo import Memo
from domainmt.models.backbone import Backbone, Tuned
from domainmt.text.masking import Masker
from domainmt.text.pair import Pair

_MOST_CHARACTERS, _MOST_TOKENS = 1000, 200


@dataclass(frozen=True)
class PairScorer:
    """It holds only names until its first pairs, so it can be sent to a worker."""

    name: str
    src: str
    tgt: str
    prefix: str | None = None
    memo: Memo = Memo()  # of this model

    @cached_property
    def _backbone(self) -> Backbone:
        return Backbone(self.name, self.src, self.tgt, self.prefix)

    @cached_property
    def _engine(self) -> SteerableEngine:
        return trial_engine(Tuned(self._backbone))

    def __call__(self, pairs: Sequence[Pair]) -> np.ndarray:
        """As an audit's `Scorer` gives them."""
        return np.reshape(self.memo.map(self._scores, [pair[:2] for pair in pairs]), (-1, 2))

    def _scores(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        codec = self._backbone.codec
        masker, longest = Masker.of(codec), min(_MOST_TOKENS, codec.max_length // 2)
        sides = [[masker.mask(text[:_MOST_CHARACTERS]).text for text in pair] for pair in pairs]
        nothing, *sources = codec.encode_source(["", *(src for src, _ in sides)])
        targets = codec.encode_target([tgt for _, tgt in sides])
        rows = [n for n in range(len(pairs)) if max(len(sources[n]), len(targets[n])) <= longest]
        forced = [Encoded(source, targets[n]) for n in rows for source in (sources[n], nothing)]
        engine, scores = self._engine, np.full((len(pairs), 2), np.nan)

        def means(batch: Sequence[Encoded]) -> list[float]:
            return [float(own.mean()) for _, own in force(engine, batch)]

        given, alone = np.reshape(run_alone(AtOnce(FORCED_TOKENS, means), forced), (-1, 2)).T
        scores[rows] = np.column_stack([given, given - alone])
        return list(scores.tolist())
