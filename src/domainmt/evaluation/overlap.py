"""How much of one text's wording other texts share: the n-gram overlap of Xezonaki et al."""

from collections.abc import Iterable, Mapping
from itertools import islice

import numpy as np
import regex

from domainmt.text.markup import UNSPACED

WORD = regex.compile(rf"{UNSPACED}|(?:(?!{UNSPACED})[\p{{L}}\p{{M}}\p{{N}}])+")

_SENTENCES_AT_ONCE = 20_000


def ngram_overlap(
    domains: Mapping[str, Iterable[str]], pretraining: Iterable[str], longest: int = 4
) -> dict[str, list[float]]:
    """For each domain and n from 1 up: the percentage of `pretraining`'s n-gram types that it has.

    The texts are sentences, and are read once. Case and punctuation are ignored.
    """
    known, overlaps = _types(pretraining, longest), {}
    for name, sentences in domains.items():
        overlaps[name] = [
            100 * len(np.intersect1d(own, theirs, assume_unique=True)) / max(len(theirs), 1)
            for own, theirs in zip(_types(sentences, longest), known, strict=True)
        ]
    return overlaps


def _types(sentences: Iterable[str], longest: int) -> list[np.ndarray]:
    """For each n, the distinct n-grams, as hashes of 8 bytes: a large corpus has many millions."""
    found = [[np.empty(0, np.int64)] for _ in range(longest)]
    stream = iter(sentences)
    while group := list(islice(stream, _SENTENCES_AT_ONCE)):
        rows = [WORD.findall(text.lower()) for text in group]
        for n, parts in enumerate(found, 1):
            ngrams = (tuple(row[at : at + n]) for row in rows for at in range(len(row) - n + 1))
            parts.append(np.unique(np.fromiter(map(hash, ngrams), np.int64)))
            if sum(map(len, parts)) > 2 * len(parts[0]):
                parts[:] = [np.unique(np.concatenate(parts))]
    return [np.unique(np.concatenate(parts)) for parts in found]
