"""How far apart a domain's keywords lie among the topic vectors: the WCD of Xezonaki et al."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from domainmt.evaluation.overlap import WORD

Pieces = Callable[[Sequence[str]], list[list[int]]]  # texts to token ids, as a codec's `pieces`


@dataclass(frozen=True)
class Spread:
    wcd: float | None  # None where the domain has fewer than two keywords
    words: list[str]


def wcd(
    domains: Mapping[str, Iterable[str]], pieces: Pieces, table: np.ndarray, n: int = 10
) -> dict[str, Spread]:
    """The weighted cosine distance among each domain's `n` words of highest TF-IDF.

    For IDF, a document is a domain: ln(domains / those that have the word). A word's vector is the
    mean of its subwords' rows in `table`, and a word whose rows are all zero is passed over.
    """
    counts = {
        name: Counter(word for text in sentences for word in WORD.findall(text))
        for name, sentences in domains.items()
    }
    having = Counter(word for own in counts.values() for word in set(map(str.lower, own)))
    idf = {word: math.log(len(counts) / number) for word, number in having.items()}
    spreads = {}
    for name, own in counts.items():
        vectors = ((word, table[pieces([word])[0]].sum(0)) for word in _ranked(own, idf))
        keywords = dict(islice(((word, vector) for word, vector in vectors if vector.any()), n))
        spreads[name] = Spread(_distance(keywords, idf), list(keywords))
    return spreads


def _ranked(counts: Counter[str], idf: Mapping[str, float]) -> list[str]:
    """Words that some domain lacks, each in its commonest case, which the tokenizer tells apart."""
    weights: dict[str, float] = {}
    spellings: dict[str, str] = {}
    for word, count in counts.most_common():
        key = word.lower()
        if idf[key] > 0 and not key.isdigit():
            weights[key] = weights.get(key, 0) + count
            spellings.setdefault(key, word)
    return [spellings[key] for key in sorted(weights, key=lambda k: (-weights[k] * idf[k], k))]


def _distance(keywords: Mapping[str, np.ndarray], idf: Mapping[str, float]) -> float | None:
    if len(keywords) < 2:
        return None
    vectors = np.array(list(keywords.values()), np.float64)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    weights = np.array([idf[word.lower()] for word in keywords])
    return float(weights @ (1 - vectors @ vectors.T) @ weights / len(keywords) ** 2)
