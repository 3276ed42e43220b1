"""Stored translations that the model finds far less likely than another of the same source.

Catalogs hold such pairs where a source is only the end of a longer text, as with `Home` and
`Kontakt mit Skorpionen: Zu Hause`. As exact matches they would be handed out as they are.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from domainmt.engines.base import Encoded, SteerableEngine, run_alone
from domainmt.engines.scheduler import AtOnce
from domainmt.memory.forcing import FORCED_TOKENS, encode_pair, force
from domainmt.memory.store import exact_key, exact_term
from domainmt.models.codec import Codec
from domainmt.text.masking import Masker
from domainmt.text.pair import Pair

_FAR = 6.0  # in log-probability, for each token of the best translation


def rival_translations(pairs: Callable[[], Iterable[Pair]]) -> list[list[Pair]]:
    """The distinct translations of each source that has several. It reads the pairs twice."""
    hashes = np.fromiter((exact_term(pair.src) for pair in pairs()), np.uint32)
    values, counts = np.unique(hashes, return_counts=True)
    by_source: dict[str, dict[str, Pair]] = {}
    for pair, repeated in zip(pairs(), np.isin(hashes, values[counts > 1]), strict=True):
        if repeated:
            by_source.setdefault(exact_key(pair.src), {})[pair.tgt] = pair
    return [list(own.values()) for own in by_source.values() if len(own) > 1]


def outranked(
    rivals: Sequence[Sequence[Pair]], engine: SteerableEngine, codec: Codec
) -> list[Pair]:
    """The best translation of a source always stays, as does one that the model cannot score."""
    masker = Masker.of(codec)
    encoded = {
        pair: ids
        for own in rivals
        for pair in own
        if (ids := encode_pair(pair.src, pair.tgt, masker, codec))
    }

    def total(batch: Sequence[Encoded]) -> list[float]:
        return [float(scores.sum()) for _, scores in force(engine, batch)]

    totals = run_alone(AtOnce(FORCED_TOKENS, total), list(encoded.values()))
    scores = dict(zip(encoded, totals, strict=True))
    found = []
    for own in rivals:
        if scored := [pair for pair in own if pair in scores]:
            best = max(scored, key=scores.__getitem__)
            floor = scores[best] - _FAR * len(encoded[best].target)
            found += [pair for pair in scored if scores[pair] < floor]
    return found
