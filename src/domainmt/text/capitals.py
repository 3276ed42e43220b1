"""Text in capitals, which models have seldom seen: normal case for them, then capitals again."""

from dataclasses import dataclass

import regex

from domainmt.text.checks.lexicon import BY_AFFIX, classes_of
from domainmt.text.languages import language_of
from domainmt.text.masking import MARKER

_WORD = regex.compile(r"[\p{L}\p{M}\d]++(?:['’]\p{L}++)?")
_CAPITALS = r"(?<![\w'’])\p{Lu}[\p{Lu}\p{M}'’]*+(?!\w)"
_RUN = regex.compile(rf"{_CAPITALS}(?:,? {_CAPITALS})++")
# The common ones, and any word without a vowel.
_ACRONYMS = regex.compile(
    "AI|API|ASAP|CEO|CPU|EU|FAQ|GPU|GUI|IBAN|ID|IP|ISBN|ISO|NASA|NATO|OK|OS|PIN|RAM|ROM|SIM|UI|UK|"
    "UN|URI|URL|USA|USB|UTC|VAT|VIP|[B-DF-HJ-NP-TV-XZ]+"
)
_MOSTLY = 0.7  # of the letters. The rest may be units, as in TAKE 5 mg.
_SHORT = 3  # letters. A lone word so short is an acronym, unless the word list has it.


@dataclass(frozen=True)
class NormalCase:
    """A masked sentence as the model gets it."""

    text: str
    whole: bool = False  # all of it was in capitals
    small: frozenset[str] = frozenset()  # but for these words
    runs: tuple[tuple[str, str], ...] = ()  # or the stretches between these further markers were

    def restore(self, hypothesis: str, language: str) -> str:
        """A run whose markers the model misplaced stays in normal case."""
        if self.whole:
            return _WORD.sub(
                lambda word: word[0] if word[0] in self.small else _upper(word[0], language),
                hypothesis,
            )
        for markers in self.runs:
            start, end = map(regex.escape, markers)
            between = rf"{start} ?(.*?) ?{end}"
            hypothesis = regex.sub(between, lambda run: _upper(run[1], language), hypothesis)
            hypothesis = regex.sub(rf" ?(?:{start}|{end})", "", hypothesis).strip()
        return hypothesis


def normal_case(masked: str, language: str) -> NormalCase:
    capitals, letters = sum(map(str.isupper, masked)), sum(map(str.isalpha, masked))
    if capitals < 2:
        return NormalCase(masked)
    language = language_of(language) or language
    if capitals < _MOSTLY * letters:
        return _mark_runs(masked, language)
    words = _WORD.findall(masked)
    shouted = [word for word in words if _is_shouted(word, language)]
    if not any(len(word) > _SHORT or _is_known(word, language) for word in shouted):
        return NormalCase(masked)
    small = frozenset(word for word in words if word != word.upper())
    if len(shouted) == 1 and any(map(str.istitle, small)):  # a name, as in `Use MECARD`
        return NormalCase(masked)
    return NormalCase(_capitalise(_lower(masked, language), language), True, small)


def _mark_runs(masked: str, language: str) -> NormalCase:
    """Markers go round each run of words in capitals, as they would round a bold one."""
    runs: list[tuple[str, str]] = []

    def mark(run: regex.Match[str]) -> str:
        words = [word for word in _WORD.findall(run[0]) if _is_shouted(word, language)]
        # Without a known word, it may be a name or code, such as `UNESCO NYC`.
        if len(words) < 2 or not any(_is_known(word, language) for word in words):
            return run[0]
        number = len(MARKER.findall(masked)) + 2 * len(runs)
        runs.append((f"[{number + 1}]", f"[{number + 2}]"))
        text = _lower(run[0], language)
        return f" {text if run.start() else _capitalise(text, language)} ".join(runs[-1])

    text = _RUN.sub(mark, masked)
    return NormalCase(text, runs=tuple(runs))


def _is_known(word: str, language: str) -> bool:
    return bool(classes_of(word.lower(), language) - BY_AFFIX - {"reversed"})


def _is_shouted(word: str, language: str) -> bool:
    """Whether it is an ordinary word in capitals, and no acronym or code."""
    if not word.isupper() or any(map(str.isdigit, word)):
        return False
    if "common" in classes_of(word.lower(), language):
        return (word, language) != ("I", "en")
    return len(word) > 1 and not _ACRONYMS.fullmatch(word)


def _lower(text: str, language: str) -> str:
    def lower(word: regex.Match[str]) -> str:
        dotted = word[0].replace("I", "ı").replace("İ", "i") if _has_two_is(language) else word[0]
        return dotted.lower() if _is_shouted(word[0], language) else word[0]

    return _WORD.sub(lower, text)


def _upper(text: str, language: str) -> str:
    return (text.replace("i", "İ") if _has_two_is(language) else text).upper()


def _capitalise(text: str, language: str) -> str:
    return regex.sub(r"^(\P{L}*+)(\p{Ll})", lambda first: _upper(first[0], language), text)


def _has_two_is(language: str) -> bool:
    return language_of(language) in ("tr", "az")
