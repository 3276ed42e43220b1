"""Naming the languages that are served, and telling which one a text is in."""

import math
from collections.abc import Sequence

import py3langid
from babel import Locale
from fastapi import HTTPException
from langcodes import Language

from domainmt.text.languages import best_match, language_of, language_tag

_START = 1000  # characters, which are enough
# Scores are log-likelihoods over the root of a text's bytes. A few words fit many languages, so
# the likely ones start ahead.
_SOURCE_LEAD, _COMMON_LEAD = 4, 2
_COMMON = frozenset("ar de en es fr it ja ko nl pl pt ru tr uk zh".split())  # noqa: SIM905
_DOUBT = 1  # percent
_ENOUGH = 20  # bytes. Fewer are too little to refuse a text on.


def codes_of(language: str) -> list[str]:
    """Its tag, and the bare code too if that means the same, as `de` does `de-DE`."""
    tag, bare = language_tag(language), language_of(language)
    is_same = bare and bare != tag and Language.get(bare).maximize() == Language.get(tag).maximize()
    return [tag, str(bare)] if is_same else [tag]


def name_of(code: str) -> str:
    bare, _, rest = code.partition("-")
    name = Locale("en").languages.get(bare.lower(), bare)
    return f"{name} ({rest})" if rest else name


def detect(texts: Sequence[str], src: str) -> dict[str, float]:
    """The percent chance of each language, the likeliest first, for a server of `src`."""
    text = "\n".join(texts)[:_START]
    ranked, root = py3langid.rank(text), math.sqrt(len(text.encode()))
    if ranked[0][1] == ranked[1][1] or not any(map(str.isalpha, text)):  # nothing tells
        return {language_tag(src): 100}
    scores = {}
    for code, score in ranked:
        is_source = best_match(code, [src])
        lead = _SOURCE_LEAD if is_source else _COMMON_LEAD if code in _COMMON else 0
        scores[language_tag(src) if is_source else code] = score / root + lead
    best = max(scores.values())
    odds = {code: math.exp(score - best) for code, score in scores.items()}
    total = sum(odds.values())
    return {code: 100 * odds[code] / total for code in sorted(odds, key=lambda code: -odds[code])}


def confirm(texts: Sequence[str], src: str) -> float:
    """The percent chance that they are in `src`. If they are clearly not, they are refused."""
    chances = detect(texts, src)
    own = chances.get(language_tag(src))  # the identifier does not know every language
    if own is not None and own < _DOUBT and len("".join(texts).encode()) >= _ENOUGH:
        cause = f"The text seems to be in {name_of(next(iter(chances)))}, which is not supported."
        raise HTTPException(422, f"{cause} If it is in {src!r}, give that as its language.")
    return own or 0
