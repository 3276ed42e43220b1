"""A part of the source that the translation lacks, or a part that it adds.

Length tells most. Where the languages have a dictionary, other signs are weighed with it.
"""

from collections import Counter
from math import log, sqrt
from operator import mul

import regex

from domainmt.text.checks.alignment import is_part_of, longest_gap
from domainmt.text.checks.lexicon import Wording

# Letters for each letter of English: medians of programs' message catalogs, and of news for German.
_EXPANSION = {
    "ar": 0.8, "bg": 1.16, "ca": 1.16, "cs": 1.04, "da": 1.06, "de": 1.17, "el": 1.26, "en": 1.0,
    "es": 1.15, "et": 1.03, "fi": 1.12, "fr": 1.2, "he": 0.77, "hi": 1.05, "hr": 1.08, "hu": 1.12,
    "id": 1.12, "it": 1.18, "ja": 1.0, "ko": 1.0, "lt": 1.05, "lv": 1.0, "nb": 1.03, "nl": 1.16,
    "no": 1.03, "pl": 1.16, "pt": 1.11, "ro": 1.14, "ru": 1.16, "sk": 1.07, "sl": 1.03, "sr": 1.05,
    "sv": 1.06, "th": 1.1, "tr": 1.08, "uk": 1.15, "vi": 1.0, "zh": 1.0,
}  # fmt: skip
# Every letter counts once, and a character that stands for a syllable or a word counts more.
_WORTH = {
    regex.compile(r"[\p{L}\p{M}\d]"): 1.0,
    regex.compile("\ufffc"): 3.0,  # a marker
    regex.compile(r"\p{Han}"): 2.1,
    regex.compile(r"\p{Hangul}"): 1.2,
    regex.compile(r"[\p{Hiragana}\p{Katakana}]"): 0.3,
}
# In standard deviations. A model's translations vary less than people's, so one may have lost a
# clause well before it is unlikely as a person's.
_TOO_LONG, _TOO_SHORT, _SUSPECT = -2.3, 2.6, 1.25
# Weights of the `_signs` that the second language's text lacks a part, and the sum that shows it.
# benchmarks/fit_coverage.py fits them, on references with and without a clause cut or added.
_WEIGHTS = {
    ("en", "de"): ((1.61, 4.28, -1.86, 1.61, 2.36, 4.89), 7.25),
    ("de", "en"): ((1.72, 5.66, -4.68, 1.88, 2.95, 1.77), 7.75),
}
_PAUSE, _STOP = regex.compile(r"[,;:] "), regex.compile(r"[.?!] ")
_TWO_CLAUSES = 32  # letters, at the least
_COMPOUND = 10  # letters, from which a word may stand for two
_GAP = 3  # words
_CLAUSE = 0.15  # the least share of a sentence that counts as one


def omits(source: Wording, translation: Wording) -> bool:
    if (source.language, translation.language) in _WEIGHTS:
        return _lacks_part(source, translation)
    return shortfall(source, translation) > _TOO_SHORT


def invents(source: Wording, translation: Wording) -> bool:
    if _pads(source, translation):
        return True
    if (translation.language, source.language) in _WEIGHTS:
        return _lacks_part(translation, source)
    return shortfall(source, translation) < _TOO_LONG


def clips(source: Wording, translation: Wording) -> bool:
    """Whether a label lost a word, as `Save as` does in `Speichern`. A translator may mean to."""
    fewer = source.is_label and len(translation.words) < len(source.words)
    simple = all(len(word) < _COMPOUND for word in translation.words)
    return fewer and simple and is_part_of(translation, source)


def is_suspect(source: str, translation: str, src: str, tgt: str) -> bool:
    """Whether it is short enough to be worth a second translation, clause by clause."""
    ours, theirs = Wording.of(source, src), Wording.of(translation, tgt)
    enough = _SUSPECT / 2 if longest_gap(ours, theirs) >= _GAP else _SUSPECT
    return _size(ours) >= _TWO_CLAUSES and shortfall(ours, theirs) > enough


def is_fuller(source: str, first: str, second: str, src: str, tgt: str) -> bool:
    """Whether the first translation has a clause more than the second, and the source has too."""
    ours, long, short = Wording.of(source, src), Wording.of(first, tgt), Wording.of(second, tgt)
    if len(_STOP.findall(first)) > max(len(_STOP.findall(text)) for text in (source, second)):
        return False  # what it has more is a sentence of the model's own
    if longest_gap(long, ours) >= longest_gap(short, ours) + _GAP:
        return False  # or words of its own
    gain = (min(_size(ours), _size(long)) - _size(short)) / _size(ours)
    fills_gap = longest_gap(ours, short) >= _GAP > longest_gap(ours, long) + 1
    return gain > (_CLAUSE / 2 if fills_gap else _CLAUSE)


def shortfall(source: Wording, translation: Wording) -> float:
    """By how many standard deviations the translation is shorter than a translator's would be."""
    expected, size = _size(source), _size(translation)
    spread = sqrt(0.01 + 1.2 / expected)  # of the logarithm of their ratio
    if not {source.language, translation.language} <= _EXPANSION.keys():
        spread += 0.15
    return log(expected / size) / spread


def _lacks_part(first: Wording, second: Wording) -> bool:
    weights, enough = _WEIGHTS[first.language, second.language]
    return sum(map(mul, weights, _signs(first, second))) > enough


def _signs(first: Wording, second: Wording) -> list[float]:
    """How much more the first has: in length, in gaps, in words of content, and in punctuation."""
    counts = [
        longest_gap(first, second),
        longest_gap(second, first),
        len(first.words) - first.classes["common"] - len(second.words) + second.classes["common"],
        len(_PAUSE.findall(first.text)) - len(_PAUSE.findall(second.text)),
        len(_STOP.findall(first.text)) - len(_STOP.findall(second.text)),
    ]
    spread = sqrt(len(first.words) + len(second.words) + 2)
    # The spread of lengths goes by the English side, whichever is the source.
    length = shortfall(first, second) if first.language == "en" else -shortfall(second, first)
    return [length, *(count / spread for count in counts)]


def _size(wording: Wording) -> float:
    """In letters of English."""
    letters = sum(worth * len(script.findall(wording.text)) for script, worth in _WORTH.items())
    return (letters + 1) / _EXPANSION.get(wording.language, 1.1)


def _pads(source: Wording, translation: Wording) -> bool:
    """Given a word or two, a model is apt to repeat itself, or to make up a phrase."""
    if not source.is_label:
        return False
    if _repeats(translation) and not _repeats(source):
        return True
    wordy = len(translation.words) > 2 * len(source.words)
    return wordy and _size(translation) > 2 * _size(source)


def _repeats(wording: Wording) -> bool:
    counts = Counter(word.lower() for word in wording.words if len(word) > 3)
    return max(counts.values(), default=0) > 1
