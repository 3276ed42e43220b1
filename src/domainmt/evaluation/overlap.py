"""How much of one text's wording other texts share: the n-gram overlap of Xezonaki et al."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count, islice

import numpy as np
import regex

from domainmt.text.markup import UNSPACED

WORD = regex.compile(rf"{UNSPACED}|(?:(?!{UNSPACED})[\p{{L}}\p{{M}}\p{{N}}])+")

_SENTENCES_AT_ONCE = 20_000
_ODD = np.uint64(0x9E3779B97F4A7C15)


def ngram_overlap(
    domains: Mapping[str, Iterable[str]], pretraining: Iterable[str], longest: int = 4
) -> dict[str, list[float]]:
    """For each domain and n from 1 up: the percentage of `pretraining`'s n-gram types that it has.

    The texts are sentences, and are read once. Case and punctuation are ignored.
    """
    numbers: dict[str, int] = defaultdict(count(1).__next__)
    known, overlaps = _types(pretraining, numbers, longest), {}
    for name, sentences in domains.items():
        overlaps[name] = [
            100 * len(np.intersect1d(own, theirs, assume_unique=True)) / max(len(theirs), 1)
            for own, theirs in zip(_types(sentences, numbers, longest), known, strict=True)
        ]
    return overlaps


def _types(sentences: Iterable[str], numbers: dict[str, int], longest: int) -> list[np.ndarray]:
    """For each n, the distinct n-grams, as hashes of 8 bytes: a large corpus has many millions."""
    found = [[np.empty(0, np.uint64)] for _ in range(longest)]
    stream = iter(sentences)
    while group := list(islice(stream, _SENTENCES_AT_ONCE)):
        rows = ([*map(numbers.__getitem__, WORD.findall(text.lower())), 0] for text in group)
        words = np.array([number for row in rows for number in row], np.uint64)  # 0 ends a sentence
        hashes, whole = np.zeros_like(words), np.ones(len(words), bool)
        for skip, parts in enumerate(found):
            last = words[skip:]
            hashes = (hashes[: len(last)] + last) * _ODD
            hashes ^= hashes >> np.uint64(32)
            whole = whole[: len(last)] & (last > 0)
            parts.append(np.unique(hashes[whole]))
            if sum(map(len, parts)) > 2 * len(parts[0]):
                parts[:] = [np.unique(np.concatenate(parts))]
    return [np.unique(np.concatenate(parts)) for parts in found]
