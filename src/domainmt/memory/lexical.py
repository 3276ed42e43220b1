"""How well the words of a pair go together, by how often they do in the other pairs.

It is some fifty times as quick as a model, and knows the corpus's own terms.
"""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from domainmt.corpus.hashing import mix
from domainmt.memory.index import words_of
from domainmt.text.pair import Pair

_BITS = 25  # of a place in the table of counts, whose size is fixed
_STEM = 5
_MOST_WORDS = 60


class _Words(NamedTuple):
    """One side's distinct words, pair after pair."""

    hashes: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> "_Words":
        stems = [
            {crc32(word[:_STEM].encode()) for word in words_of(text)[:_MOST_WORDS]} or {0}
            for text in texts
        ]
        hashes = np.fromiter((stem for own in stems for stem in sorted(own)), np.uint64)
        return cls(hashes, np.array([len(own) for own in stems]))


class _Crossed(NamedTuple):
    """Every source word of some pairs, beside every target word of its own pair."""

    sides: tuple[_Words, _Words]
    places: tuple[np.ndarray, np.ndarray]  # of each combination's two words, in their sides
    singly: tuple[np.ndarray, np.ndarray]  # where each side's words are counted
    jointly: np.ndarray  # and where the combinations are

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> "_Crossed":
        src, tgt = _Words.of([p.src for p in pairs]), _Words.of([p.tgt for p in pairs])
        partners = tgt.sizes.repeat(src.sizes)
        first = np.arange(len(src.hashes)).repeat(partners)
        starts = (tgt.sizes.cumsum() - tgt.sizes).repeat(src.sizes) - partners.cumsum() + partners
        second = np.arange(len(first)) + starts.repeat(partners)
        high = src.hashes << 32
        singly, jointly = (
            (_slots(high), _slots(tgt.hashes)),
            _slots(high[first] | tgt.hashes[second]),
        )
        return cls((src, tgt), (first, second), singly, jointly)


class Cooccurrences:
    def __init__(self) -> None:
        self._counts = np.zeros(1 << _BITS, np.int32)
        self.pairs = 0

    def count(self, pairs: Sequence[Pair]) -> None:
        crossed = _Crossed.of(pairs)
        np.add.at(self._counts, np.concatenate([*crossed.singly, crossed.jointly]), np.int32(1))
        self.pairs += len(pairs)

    def agreement(self, pairs: Sequence[Pair], counted: bool) -> np.ndarray:
        """From 0 to 1. Pairs that were `counted` do not vouch for themselves.

        A word scores its best Dice coefficient with a word of the other side, and a pair the mean
        of that on its worse side, in which rare words count for more.
        """
        crossed = _Crossed.of(pairs)
        (src, tgt), (first, second) = crossed.sides, crossed.places
        counts = [self._counts[slots] - counted for slots in crossed.singly]
        together = np.minimum(counts[0][first], counts[1][second])
        together = np.minimum(self._counts[crossed.jointly] - counted, together)
        dice = 2 * together / (counts[0][first] + counts[1][second] + 1)
        dice[src.hashes[first] == tgt.hashes[second]] = 1
        means = []
        for side, places, own in zip(crossed.sides, crossed.places, counts, strict=True):
            best, weights = np.zeros(len(own)), np.log((self.pairs + 2) / (own + 1)).clip(0.1)
            np.maximum.at(best, places, dice)
            starts = side.sizes.cumsum() - side.sizes
            means.append(np.add.reduceat(best * weights, starts) / np.add.reduceat(weights, starts))
        return np.asarray(np.minimum(*means))


def _slots(keys: np.ndarray) -> np.ndarray:
    return np.asarray(mix(keys) >> 64 - _BITS, np.int64)
