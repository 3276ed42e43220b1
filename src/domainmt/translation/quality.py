"""How good a translation is likely to be: an estimate of its chrF, from 0 to 1."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self

import numpy as np

from domainmt.memory.index import words_of
from domainmt.text.segment import Translation
from domainmt.translation.hypotheses import badness

# Fitted by `benchmarks/memory.py --fit` on dev text, for t5-small with and without a memory.
_WEIGHTS = {
    "bias": -2.39,
    "likelihood": 3.88,
    "whole": 0.05,
    "length": -0.04,
    "similarity": -0.17,
    "covered": -0.6,
    "supported": 1.1,
    "likeness": 0.31,
    "flags": -0.34,
}
_TOKEN = 4  # characters, roughly
_DOUBTED_MATCH = 0.5  # an exact match with a flag. Dev has no exact matches to fit this on.
_PRIOR = 0.2  # how hard a fit is held to the weights above, so that a small dev set does no harm


def signs(source: str, translation: Translation) -> dict[str, float]:
    """What speaks for a model's translation, or against it."""
    from rapidfuzz.fuzz import ratio

    words, written = words_of(source), words_of(translation.text)
    score = -1.0 if translation.score is None else translation.score
    matches = translation.matches
    found = {
        "bias": 1.0,
        "likelihood": math.exp(_TOKEN * score),
        "whole": math.exp(score * len(translation.text)),
        "length": math.log1p(len(words)),
        "similarity": max((match.similarity for match in matches), default=0.0),
        "covered": _share(words, [match.src for match in matches]),
        "supported": _share(written, [match.tgt for match in matches]),
        "likeness": max((ratio(translation.text, m.tgt) for m in matches), default=0) / 100,
        "flags": min(badness(translation), 2.0),
        "strangeness": translation.strangeness or 0.0,
    }
    return found if translation.cluster is None else found | {f"cluster {translation.cluster}": 1.0}


def _share(words: Sequence[str], texts: Sequence[str]) -> float:
    """Of the words and word pairs, weighted by their letters, the share that the texts have."""
    known = {gram for text in texts for gram in _grams(words_of(text))}
    grams = _grams(words)
    return sum(len(gram) for gram in grams if gram in known) / max(sum(map(len, grams)), 1)


def _grams(words: Sequence[str]) -> list[str]:
    return [*words, *map(" ".join, pairwise(words))]


@dataclass(frozen=True)
class Estimator:
    weights: Mapping[str, float] = field(default_factory=_WEIGHTS.copy)  # of the signs, in logits

    def __call__(self, source: str, translation: Translation) -> float | None:
        if translation.from_memory:
            return _DOUBTED_MATCH if translation.flags else 1.0
        if translation.score is None and not translation.flags:  # it has nothing but markup
            return None
        found = signs(source, translation).items()
        logit = sum(self.weights.get(name, 0) * value for name, value in found)
        return round(float(_squashed(logit)), 2)

    @classmethod
    def fit(cls, found: Sequence[Mapping[str, float]], chrf: np.ndarray) -> Self:
        """From some translations' `signs`, and their chrF from 0 to 1."""
        from scipy.optimize import least_squares

        if not found:
            return cls()
        names = sorted(set(_WEIGHTS).union(*found))
        table = np.array([[own.get(name, 0.0) for name in names] for own in found])
        usual = np.array([_WEIGHTS.get(name, 0.0) for name in names])

        def errors(weights: np.ndarray) -> np.ndarray:
            return np.append(_squashed(table @ weights) - chrf, _PRIOR * (weights - usual))

        return cls(dict(zip(names, least_squares(errors, usual).x.round(3).tolist(), strict=True)))


def _squashed(logits: Any) -> Any:
    return (1 + np.tanh(logits / 2)) / 2
