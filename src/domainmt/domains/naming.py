"""Keywords and a name for each cluster."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np
import regex

from domainmt.domains.router import Cluster
from domainmt.translation.markup import UNSPACED, find_markup, gaps

_WORD = regex.compile(rf"{UNSPACED}{{2,4}}|(?:(?!{UNSPACED})[\p{{L}}\p{{M}}]){{3,}}")
_KEYWORDS = 10
_WORDS_IN_NAME = 3
_MAX_ROWS = 200_000  # read for keywords, evenly spaced


def describe(texts: Iterable[str], assigned: np.ndarray, k: int) -> tuple[Cluster, ...]:
    """A keyword is in many of its cluster's rows, and in few of the others'."""
    stride = max(1, len(assigned) // _MAX_ROWS)
    counts: list[Counter[str]] = [Counter() for _ in range(k)]
    for row, (text, cluster) in enumerate(zip(texts, assigned, strict=True)):
        if row % stride == 0:
            counts[cluster].update(_words(text))
    everywhere: Counter[str] = sum(counts, Counter())

    clusters = []
    for number, size in enumerate(np.bincount(assigned, minlength=k).tolist()):
        keywords = _keywords(counts[number], everywhere)
        name = "-".join(keywords[:_WORDS_IN_NAME]) or f"cluster-{number}"
        clusters.append(Cluster(size, name, keywords))
    return tuple(clusters)


def _words(text: str) -> set[str]:
    prose = " ".join(text[start:end] for start, end in gaps(text, find_markup(text)))
    return set(_WORD.findall(prose.lower()))


def _keywords(inside: Counter[str], everywhere: Counter[str]) -> list[str]:
    total_inside, total_outside = inside.total() + 1, everywhere.total() - inside.total() + 1

    def weight(word: str) -> float:
        rate_outside = (everywhere[word] - inside[word] + 1) / total_outside
        # The root damps sheer frequency, which would favour function words.
        return math.sqrt(inside[word]) * math.log(inside[word] / total_inside / rate_outside)

    if total_outside == 1:
        return sorted(inside, key=lambda word: (-inside[word], word))[:_KEYWORDS]
    return sorted(inside, key=lambda word: (-weight(word), word))[:_KEYWORDS]
