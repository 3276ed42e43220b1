"""Text spelled with the characters that a tokenizer has.

t5-small has `ä` and `ö` but no `Ä` or `Ö`. Training writes such a capital as the small letter and
a bar, `ä|nderung`, so the model learns a way to write it, and translation turns that back.
"""

import unicodedata
from collections.abc import Callable

import regex

ESCAPED_CAPITAL = regex.compile(r"([^\P{Ll}a-z])\|")
# Typography that tokenizers flatten or lose. A marker in mid-word would spoil the translation.
PLAIN_FORMS = {"…": "...", "\u2010": "-", "\u2011": "-"}
_TO_PLAIN = str.maketrans(PLAIN_FORMS)
_NUMBER_AND_SPACE = regex.compile(r"(?<!\d)(\d++)([ \u00a0\u202f])")
_STAND_INS = {"Pi": '"', "Pf": '"', "Pd": "-", "Cf": "", "Mn": ""}
_SINGLE_QUOTES = "‚‘’‛‹›´`"


def respell(text: str, knows: Callable[[str], bool]) -> str | None:
    """The text in known characters, or None if one of them has no fair stand-in."""
    parts = []
    for character in unicodedata.normalize("NFC", text):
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
        return unicodedata.normalize("NFKD", character)[0]  # the letter without its accents
    return _STAND_INS.get(unicodedata.category(character), character)


def is_escaped(capital: str, knows: Callable[[str], bool]) -> bool:
    small = capital.lower()
    return len(small) == len(capital) == 1 and not knows(capital) and knows(small)


def restore_capitals(text: str, knows: Callable[[str], bool]) -> str:
    def restore(match: regex.Match[str]) -> str:
        return match[1].upper() if is_escaped(match[1].upper(), knows) else match[0]

    return ESCAPED_CAPITAL.sub(restore, text)


def plain_typography(text: str) -> str:
    return text.translate(_TO_PLAIN)


def restore_typography(source: str, text: str) -> str:
    """Give the text the source's ellipses and hyphens, and its no-break spaces after numbers."""
    for character, plain in PLAIN_FORMS.items():
        if character in source and plain not in source:
            text = text.replace(plain, character)
    spaces = {number: space for number, space in _NUMBER_AND_SPACE.findall(source) if space != " "}
    return _NUMBER_AND_SPACE.sub(lambda match: match[1] + spaces.get(match[1], match[2]), text)
