"""Text spelled with the characters that a tokenizer has.

t5-small has `ä` and `ö` but no `Ä` or `Ö`. Training writes such a capital as the small letter and
a bar, `ä|nderung`, so the model learns a way to write it, and translation turns that back.
The model sees no other bar, so any that it writes is ours.
"""

import unicodedata
from collections.abc import Callable

import regex

_ESCAPED_CAPITAL = regex.compile(r"([^\P{Ll}a-z])\ ?\|++")
# An untrained model writes such a capital as the small letter alone. These are German nouns.
_NOUN = regex.compile(
    r"""(?<![\w-])[äö](?=(?:\w+(?:ung|[hk]eit)(?:en)?|pfeln?|rzt(?:en?|in|innen)|rger|mtern?|l
      |sterreichs?|gyptens?|ko(?:nom|log)ie)\b)""",
    regex.VERBOSE,
)
# Turkish has another capital for i, and Georgian opens with none.
_SMALL_WORD = regex.compile(r"(?![i\p{Georgian}])\p{Ll}++\b")
# Indic text often has a bar for its full stop, the danda.
_BAR = r"(?<![\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Oriya}]\ ?)[|｜]++"
_BARS = regex.compile(_BAR)
_LOOSE_BARS = regex.compile(rf"(?<!\S){_BAR}\ ?|{_BAR}")
# Typography that tokenizers flatten or lose. A marker in mid-word would spoil the translation.
PLAIN_FORMS = {"…": "...", "\u2010": "-", "\u2011": "-"}
_TO_PLAIN = str.maketrans(PLAIN_FORMS)
_NUMBER_AND_SPACE = regex.compile(r"(?<!\d)(\d++)([ \u00a0\u202f])")
_WITHIN_PILE = regex.compile(r"\p{M}{30}\K")
_STAND_INS = {"Pi": '"', "Pf": '"', "Pd": "-", "Cf": "", "Mn": ""}
# Unicode does not take these letters apart.
_LIGATURES = {"æ": "ae", "œ": "oe", "ß": "ss", "þ": "th", "ø": "o", "ł": "l", "đ": "d", "ð": "d"}
_SINGLE_QUOTES = "‚‘’‛‹›´`"


def composed(text: str) -> str:
    """NFC, but for a pile of accents on one letter: sorting those takes quadratic time."""
    parts = _WITHIN_PILE.split(text) if len(text) > 100 else [text]
    return "".join(unicodedata.normalize("NFC", part) for part in parts)


def respell(text: str, knows: Callable[[str], bool]) -> str | None:
    """The text in known characters, or None if one of them has no fair stand-in."""
    parts = []
    for character in composed(text):
        if character != " " and not knows(character):
            character = _stand_in(character, knows)
            if not all(each == " " or knows(each) for each in character):
                return None
        parts.append(character)
    return "".join(parts)


def _stand_in(character: str, knows: Callable[[str], bool]) -> str:
    if is_escaped(character, knows):
        return character.lower() + "|"
    if character in _SINGLE_QUOTES:
        return "'"
    if character == "„":
        return '"'
    if character.isalpha():
        return without_accent(character)
    return _STAND_INS.get(unicodedata.category(character), character)


def without_accent(letter: str) -> str:
    if plain := _LIGATURES.get(letter.lower()):
        return plain if letter.islower() else plain.capitalize()
    parts = unicodedata.normalize("NFKD", letter)
    return "".join(part for part in parts if unicodedata.category(part) != "Mn")


def without_bars(text: str) -> str:
    """Training text in which no bar could be taken for the mark of a capital."""
    return _BARS.sub("/", text)


def is_escaped(capital: str, knows: Callable[[str], bool]) -> bool:
    small = capital.lower()
    return len(small) == len(capital) == 1 and not knows(capital) and knows(small)


def restore_capitals(text: str, knows: Callable[[str], bool]) -> str:
    """Turn `ä|` back into `Ä`, and drop any bar that marks no capital."""

    def restore(match: regex.Match[str]) -> str:
        return match[1].upper() if is_escaped(match[1].upper(), knows) else match[0]

    if "|" not in text and "｜" not in text:
        return text
    return _LOOSE_BARS.sub("", _ESCAPED_CAPITAL.sub(restore, text)).strip(" ")


def with_capitals(source: str, text: str, knows: Callable[[str], bool]) -> str:
    """Give it the source's opening capital, and its nouns those that the tokenizer lacks."""
    text = _NOUN.sub(lambda m: m[0].upper() if is_escaped(m[0].upper(), knows) else m[0], text)
    if source[:1].isupper() and (word := _SMALL_WORD.match(text)):
        # A lone word may be rightly small, as `lundi` is for `Monday`.
        is_phrase = " " in source and word[0] not in source
        if is_phrase or is_escaped(text[0].upper(), knows):
            return text[0].upper() + text[1:]
    return text


def plain_typography(text: str) -> str:
    return text.translate(_TO_PLAIN)


def restore_typography(source: str, text: str) -> str:
    """Give the text the source's ellipses and hyphens, and its no-break spaces after numbers."""
    for character, plain in PLAIN_FORMS.items():
        if character in source and plain not in source:
            text = text.replace(plain, character)
    spaces = {number: space for number, space in _NUMBER_AND_SPACE.findall(source) if space != " "}
    return _NUMBER_AND_SPACE.sub(lambda match: match[1] + spaces.get(match[1], match[2]), text)
