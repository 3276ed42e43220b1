"""A corpus cut into pieces that translate alike in any order, and in any process."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from domainmt.engines.settings import Decoding
from domainmt.memo import Memo
from domainmt.storage import digest
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment, Translation
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.model_cache import LOADED
from domainmt.translation.routing import route_in_parts
from domainmt.translation.translator import Translator
from domainmt.translation.windows import chunks, loose_units, windows

_SEGMENTS = 1000  # enough to fill the batches of several experts
_SAMPLED = 5  # sentences of a stored document that are embedded


@dataclass(frozen=True)
class Shard:
    segments: list[Segment]
    clusters: list[int] | None = None  # for an ensemble with no router


def shards(pairs: Iterable[Pair], clusters: Iterable[int] | None = None) -> Iterator[Shard]:
    """The source side, cut only where routing would cut it anyway."""
    given = None if clusters is None else map(int, clusters)
    segments = (Segment(pair.src, pair.doc) for pair in pairs)
    for chunk in chunks(windows(segments, "document"), _SEGMENTS):
        own = [segment for window in chunk for segment in window]
        yield Shard(own, None if given is None else list(islice(given, len(own))))


@dataclass(frozen=True)
class ShardTranslator:
    """It holds only settings until its first shard, so it can be sent to a worker."""

    ensemble: Path
    decoding: Decoding
    loaded: int = LOADED
    memo: Memo = Memo()

    @cached_property
    def _translator(self) -> Translator:
        return Translator(
            Ensemble.load(self.ensemble),
            self.decoding,
            scored=True,
            loaded=self.loaded,
            memo=self.memo,
        )

    def __call__(self, shard: Shard) -> tuple[list[Translation], list[str]]:
        """The translations, and the engines used so far."""
        translator = self._translator
        if shard.clusters is None:
            translations = list(translator.translate(shard.segments))
        else:
            texts = [segment.text for segment in shard.segments]
            translations = translator.translate_assigned(texts, shard.clusters)
        return translations, translator.decoders.engines


@dataclass(frozen=True)
class ShardRouter:
    """Gives each segment's cluster. A few of a document's sentences speak for the others."""

    folder: Path
    memo: Memo = Memo()

    @cached_property
    def _ensemble(self) -> Ensemble:
        return Ensemble.load(self.folder)

    def __call__(self, shard: Shard) -> np.ndarray:
        ensemble = self._ensemble
        assert ensemble.router
        whole = list(windows(shard.segments, ensemble.router.level))
        loose = loose_units(whole)
        units, stands_for = [], list[int]()
        for unit, window in enumerate(whole):
            step = 1 if unit in loose else math.ceil(len(window) / _SAMPLED)
            units.append(([each.text for each in window[::step]], unit in loose))
            stands_for += (min(step, len(window) - start) for start in range(0, len(window), step))
        parts = ensemble.backbone_digest, ensemble.encoder_digest, digest(self.folder / "router")
        found = self.memo.of("route", *parts).map(self._clusters, units)
        return np.concatenate(found, dtype=np.int32).repeat(stands_for)

    def _clusters(self, units: Sequence[tuple[list[str], bool]]) -> list[list[int]]:
        """From each unit's texts, and whether it is loose."""
        router, sizes = self._ensemble.router, [len(texts) for texts, _ in units]
        assert router
        vectors = self._ensemble.embedder.embed([text for texts, _ in units for text in texts])
        loose = {unit for unit, (_, is_loose) in enumerate(units) if is_loose}
        routed, _ = route_in_parts(router, vectors, np.arange(len(units)).repeat(sizes), 1.0, loose)
        return [own.tolist() for own in np.split(routed.clusters, np.cumsum(sizes)[:-1])]
