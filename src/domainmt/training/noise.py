"""The noise of denoising pretraining: mBART's text infilling, and T5's span corruption."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

Word = Sequence[int]  # its tokens


@dataclass(frozen=True)
class Noise:
    share: float = field(default=0.35, metadata={"gt": 0, "lt": 1})  # of the words
    span: float = field(default=3.5, metadata={"ge": 1})  # the mean of a Poisson, in words
    shuffle: bool = True  # a passage's sentences; T5's objective never does
    tokens: int = field(default=256, metadata={"ge": 8})  # of a passage, at most


def infill(
    sentences: Sequence[Sequence[Word]], noise: Noise, mask: int, rng: np.random.Generator
) -> tuple[list[int], list[int]]:
    """The source has one mask for each span, even an empty one. The target is the whole text."""
    order = rng.permutation(len(sentences)) if noise.shuffle else range(len(sentences))
    words = [word for number in order for word in sentences[number]]
    source, done = list[int](), 0
    for start, end in _draw_spans(len(words), noise, rng):
        source += [*chain(*words[done:start]), mask]
        done = end
    return [*source, *chain(*words[done:])], list(chain(*chain(*sentences)))


def corrupt(
    sentences: Sequence[Sequence[Word]],
    noise: Noise,
    sentinels: Sequence[int],
    rng: np.random.Generator,
) -> tuple[list[int], list[int]]:
    """The source has a numbered mask for each span. The target is each mask and what it hides."""
    words = list(chain(*sentences))
    spans = [(start, end) for start, end in _draw_spans(len(words), noise, rng) if end > start]
    source, target, done = list[int](), list[int](), 0
    for number, (start, end) in enumerate(spans):
        sentinel = sentinels[number % len(sentinels)]
        source += [*chain(*words[done:start]), sentinel]
        target += [sentinel, *chain(*words[start:end])]
        done = end
    return [*source, *chain(*words[done:])], target


def _draw_spans(words: int, noise: Noise, rng: np.random.Generator) -> list[tuple[int, int]]:
    """Starts and ends, in order. No two spans touch, so that their masks stay apart."""
    left = int(noise.share * words + rng.random())  # rounded by lot, so the share holds on average
    gaps = words - left + 1  # around the words that are kept
    lengths: list[int] = []
    while left:
        lengths.append(left if len(lengths) == gaps - 1 else min(left, rng.poisson(noise.span)))
        left -= lengths[-1]
    rng.shuffle(lengths)  # the last was cut short
    ends = np.sort(rng.choice(gaps, len(lengths), replace=False)) + np.cumsum(lengths, dtype=int)
    return [(end - length, end) for end, length in zip(ends.tolist(), lengths, strict=True)]
