"""Telling the forms of a term, with no dictionary."""

import unicodedata

import regex

from domainmt.text.languages import language_of

# The endings of plurals and cases, each with what it replaces after a slash.
_ENDINGS: dict[str | None, str] = {
    "en": "s es ies/y",
    "de": "e n s en er es em ern nen",
    "nl": "s n en",
    "fr": "s x e es aux/al",
    "es": "s es ones/ón",
    "pt": "s es ões/ão ns/m",
    "it": "i/o i/e e/a",
}
_SHORT = 5  # letters. A shorter word is found inside many that have nothing to do with it.


def base_forms(word: str, language: str) -> list[str]:
    """What the word may be an inflected form of."""
    rules = (rule.partition("/") for rule in _ENDINGS.get(language_of(language), "").split())
    return [
        word[: -len(ending)] + (base.upper() if word.isupper() else base)
        for ending, _, base in rules
        if word.lower().endswith(ending) and len(word) - len(ending) + len(base) > 2
    ]


def count_forms(term: str, text: str) -> int:
    """How often the text has the term: as it is, inflected, or in a compound."""
    return len(regex.findall(r"\W+".join(map(_forms, _folded(term).split())), _folded(text)))


def _forms(word: str) -> str:
    if len(word) < _SHORT:
        return rf"\b{regex.escape(word)}\w{{0,2}}\b"
    stem = regex.sub(r"(?:e[mnrs]|[aeinouyаеиоыьяй])$", "", word)
    return rf"(?:{regex.escape(word)}\w*|{regex.escape(stem)}\w{{0,2}}\b)"


def _folded(text: str) -> str:
    """With no accents, which inflection changes, and no marks of keyboard shortcuts."""
    return regex.sub(r"[\p{Mn}&_~]", "", unicodedata.normalize("NFD", text.casefold()))
