"""A sentence as words, and the classes that its language's word list puts them in.

A list is a file in `words/`. `en.toml` says what each class is for. A check that needs a class
does nothing unless both languages have it.
"""

import tomllib
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import regex

from domainmt.text.languages import language_of
from domainmt.text.markup import UNSPACED
from domainmt.text.masking import MARKER

WORD = regex.compile(rf"{UNSPACED}\p{{M}}*+|(?:(?!{UNSPACED})[\p{{L}}\p{{M}}])++(?:'t\b)?")
LISTS = Path(__file__).with_name("words")
# These classes go by affixes, which a name or a word of any language may have.
BY_AFFIX = frozenset({"negatives", "separating", "spelling"})
# Romanian is written with cedillas about as often as with commas.
_PLAIN = str.maketrans("’´şţŞŢ\u00a0\u202f\u2009", "''șțȘȚ   ", "\u00ad")


@dataclass(frozen=True, eq=False)
class Wording:
    text: str  # without markers
    language: str  # the base code
    tag: str  # the language as it was named, perhaps with a region
    words: tuple[str, ...]
    classes: Counter[str]

    @staticmethod
    @lru_cache(maxsize=256)  # a source meets each of its hypotheses
    def of(masked: str, tag: str) -> "Wording":
        text, language = plain(MARKER.sub("\ufffc", masked)), language_of(tag) or tag
        words = tuple(WORD.findall(text))
        classes = Counter(name for word in words for name in classes_of(word.lower(), language))
        if classes["negators"] and (idioms := _patterns(language).get("idioms")):
            softened = min(classes["negators"], len(idioms.findall(text.lower())))
            classes.update(negators=-softened, negatives=softened)
        return Wording(text, language, tag, words, classes)

    @property
    def is_label(self) -> bool:
        """Whether it is as short as a button's text or a heading."""
        return len(self.words) <= 3

    @property
    def listed(self) -> frozenset[str]:
        """The classes that its language has."""
        return _names(self.language)


def plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).translate(_PLAIN)


@lru_cache(maxsize=50_000)
def classes_of(word: str, language: str) -> frozenset[str]:
    """Of a word in small letters."""
    return frozenset(name for name, words in _patterns(language).items() if words.fullmatch(word))


@cache
def _names(language: str) -> frozenset[str]:
    return frozenset(_patterns(language))


@cache
def _patterns(language: str) -> dict[str, regex.Pattern[str]]:
    """By class. The two sides of a pair of opposites are `+name` and `-name`."""
    file = LISTS / f"{language}.toml"
    lists = tomllib.loads(file.read_text("utf-8")) if language.isalpha() and file.exists() else {}
    for name, (positive, negative) in lists.pop("opposites", {}).items():
        lists |= {f"+{name}": positive, f"-{name}": negative}
    return {name: _any_of(words) for name, words in lists.items()}


def _any_of(words: str) -> regex.Pattern[str]:
    choices = "|".join(words.split()).replace("*", r"\w*").replace("_", " ")
    return regex.compile(rf"\b(?:{choices})\b")
