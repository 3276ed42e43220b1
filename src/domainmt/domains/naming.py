"""Keywords and a name for each cluster."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import regex

from domainmt.domains.router import Cluster
from domainmt.text.markup import UNSPACED, find_markup, gaps

log = logging.getLogger(__name__)

_LETTER = rf"(?:(?!{UNSPACED})[\p{{L}}\p{{M}}])"
# The "didn" of "didn't" is no word, whereas the "Allah" of "Allah's" is.
_WORD = regex.compile(rf"{UNSPACED}{{2,4}}|{_LETTER}{{3,}}+(?! ?['’] ?t\b)")
_KEYWORDS = 10
_WORDS_IN_NAME = 3
_MAX_ROWS = 30_000  # read for keywords, evenly spaced
_EVERYDAY = 0.01  # a word in this share of the other clusters' rows says little about this one
_ENDING = 3  # letters by which two forms of a word may differ


def describe(texts: Iterable[str], assigned: np.ndarray, k: int) -> tuple[Cluster, ...]:
    """A keyword is in many of its cluster's rows, and in few of the others'."""
    stride = math.ceil(len(assigned) / _MAX_ROWS)
    seen: list[set[frozenset[str]]] = [set() for _ in range(k)]  # a template counts once
    for row, (text, cluster) in enumerate(zip(texts, assigned, strict=True)):
        if row % stride == 0:
            seen[cluster].add(_words(text))
    counts = [Counter(word for words in own for word in words) for own in seen]
    everywhere: Counter[str] = sum(counts, Counter())

    clusters = []
    for number, size in enumerate(np.bincount(assigned, minlength=k).tolist()):
        rows_outside = sum(map(len, seen)) - len(seen[number])
        keywords = _distinct(_ranked(counts[number], everywhere, rows_outside))
        name = "-".join(keywords[:_WORDS_IN_NAME]) or f"cluster-{number}"
        clusters.append(Cluster(size, name, keywords))
    return tuple(clusters)


def rename(clusters: Sequence[Cluster], names: Mapping[int | str, str]) -> tuple[Cluster, ...]:
    """Each key is a cluster's number, or a keyword: then of the cluster that ranks it highest."""
    renamed = list(clusters)
    for key, name in names.items():
        word = str(key).lower()
        ranks = {
            number: -1 if word == str(number) else cluster.keywords.index(word)
            for number, cluster in enumerate(clusters)
            if word in (str(number), *cluster.keywords)
        }
        if ranks:
            number = min(ranks, key=ranks.__getitem__)
            renamed[number] = replace(clusters[number], name=name)
        else:
            log.warning("No cluster has the number or keyword '%s', so none is '%s'.", key, name)
    return tuple(renamed)


def _words(text: str) -> frozenset[str]:
    prose = " ".join(text[start:end] for start, end in gaps(text, find_markup(text)))
    return frozenset(_WORD.findall(prose.lower()))


def _ranked(inside: Counter[str], everywhere: Counter[str], rows_outside: int) -> list[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    total_inside, total_outside = inside.total() + 1, everywhere.total() - inside.total() + 1

    def weight(word: str) -> float:
        outside = everywhere[word] - inside[word]
        if not rows_outside:
            return inside[word]
        ratio = inside[word] / total_inside / ((outside + 1) / total_outside)
        # The root and the divisor damp sheer frequency, which favours any language's small words.
        return math.sqrt(inside[word]) * math.log(ratio) / (1 + outside / rows_outside / _EVERYDAY)

    return sorted(inside.keys() - ENGLISH_STOP_WORDS, key=lambda word: (-weight(word), word))


def _distinct(words: Iterable[str]) -> list[str]:
    """The first few, without a second form of any: "patient" after "patients"."""
    chosen: list[str] = []
    for word in words:
        pairs = (sorted((word, other), key=len) for other in chosen)
        if not any(b.startswith(a) and len(b) - len(a) <= _ENDING < len(a) for a, b in pairs):
            chosen.append(word)
        if len(chosen) == _KEYWORDS:
            break
    return chosen
