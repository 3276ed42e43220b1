"""The part of a vocabulary that the target language uses.

Scoring every token is up to half of the work of decoding, and in a multilingual model most tokens
belong to other languages.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Self

import numpy as np

from domainmt.models.codec import Codec, Ids
from domainmt.storage import read_metadata, write_metadata

_FORMAT = 1
_FILE = "shortlist.json"
_MIN_SEEN = 1500  # distinct target tokens; fewer say too little about the language
_COVERAGE = 0.97  # of the target language's distinct tokens
_MAX_SHARE = 0.5  # of the vocabulary; a longer list saves too little
_RIDGE = 0.1


@dataclass(frozen=True)
class Shortlist:
    tokens: Sequence[int]

    @classmethod
    def fit(
        cls, embeddings: np.ndarray, codec: Codec, pairs: Iterable[tuple[Ids, Ids]]
    ) -> Self | None:
        """The tokens of the targets, those whose embeddings resemble theirs, and all non-words.

        None where the text is too little, or the list too long, to be of use.
        """
        if getattr(codec.tokenizer, "separate_vocabs", False):  # then no source id can be copied
            return None
        seen = np.array(sorted({t for src, tgt in pairs for t in set(tgt).difference(src)}))
        if len(seen) < _MIN_SEEN:
            return None
        kept = _resembling(embeddings, seen)
        kept[seen] = True
        for token, spelling in _spellings(codec):
            if token < len(kept) and not any(map(str.isalpha, spelling)):
                kept[token] = True
        return cls(np.flatnonzero(kept).tolist()) if kept.mean() <= _MAX_SHARE else None

    def borrowed(self, codec: Codec) -> Callable[[int], list[int]]:
        """For a source token, the unlisted tokens that spell it or its start, in any case.

        These let a translation keep a name or a loanword.
        """
        listed, spellings = set(self.tokens), dict(_spellings(codec))
        unlisted: dict[str, list[int]] = {}
        for token in sorted(spellings.keys() - listed):
            unlisted.setdefault(spellings[token], []).append(token)

        @cache
        def spelling(token: int) -> list[int]:
            starts = accumulate(spellings.get(token, ""))
            return [other for start in starts for other in unlisted.get(start, ())]

        return spelling

    def save(self, backbone_folder: Path) -> None:
        write_metadata(backbone_folder / _FILE, _FORMAT, {"tokens": list(self.tokens)})

    @classmethod
    def load(cls, backbone_folder: Path) -> Self | None:
        file = backbone_folder / _FILE
        return cls(read_metadata(file, _FORMAT)["tokens"]) if file.is_file() else None


def _resembling(embeddings: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Which tokens a linear classifier takes for the language of those `seen`.

    Embeddings group by language, so this finds words that the training text lacks. Its threshold
    is set on tokens that it was not fitted to.
    """
    points = embeddings - embeddings.mean(0)
    points /= np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)
    points -= points.mean(0)
    covariance = points.T @ points + _RIDGE * np.eye(points.shape[1], dtype=points.dtype)
    even, odd = seen[::2], seen[1::2]
    by_even, by_odd = (
        points @ np.linalg.solve(covariance, points[half].mean(0)) for half in (even, odd)
    )
    threshold = np.quantile(np.concatenate([by_even[odd], by_odd[even]]), 1 - _COVERAGE)
    return np.asarray((by_even + by_odd) / 2 >= threshold)


def _spellings(codec: Codec) -> Iterator[tuple[int, str]]:
    """Each token in lower case, without the mark of a word's start."""
    for piece, token in codec.tokenizer.get_vocab().items():
        yield token, piece.lstrip("▁Ġ").lower()
