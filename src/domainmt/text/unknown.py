"""Symbols and words with a character that a tokenizer lacks."""

import unicodedata
from collections.abc import Callable, Iterator

import regex

from domainmt.text.markup import Span
from domainmt.text.notations import GRAPHEME, UNSPACED
from domainmt.text.spelling import PLAIN_FORMS, composed, without_accent

_JOINERS = "\u00ad\u200c\u200d\u2060"  # invisible inside a word, and no reason to hide the word
_LETTER = rf"(?:(?!{UNSPACED})\p{{L}}\p{{M}}*+)"
_WORD = regex.compile(rf"{_LETTER}++(?:[{_JOINERS}]{_LETTER}++)*+")
_UNIT = regex.compile(rf"(?P<word>{_WORD.pattern})|(?![\s\x1c-\x1f\u200b]){GRAPHEME}")
_LATIN = regex.compile(rf"[\p{{Latin}}\p{{M}}{_JOINERS} ]++")
# A word of another script, unlike the unit `µg` or the variable `α`, or one in small Latin letters.
_ORDINARY = regex.compile(
    rf"(?<![\p{{L}}\p{{M}}])(?:(?:(?!\p{{Latin}})[\p{{L}}\p{{M}}]){{2,}}+|(?=\p{{Ll}})\p{{Latin}}{{2,}}+)"
    rf"(?!\p{{L}})|{UNSPACED}"
)
# A capital hides whether a word is a name. These accented words of English are none.
_LOANWORD = regex.compile(
    r"""(?i)(?:naive(?:ly|te|ty)?|facade|cafe|cliche|creme|crepe|debut|decor|deja|elite|entree
    |expose|fete|fiancee?|jalapeno|matinee|melee|pinata|premiere|protege|puree|resume|role|saute
    |soiree|souffle|voila|co(?:operat|ordinat)\w+|re(?:elect|enter)\w*|hors|oeuvre)s?""",
    regex.VERBOSE,
)


class Alphabet:
    """What a tokenizer reads. `knows(character)` says whether it can represent a character."""

    def __init__(self, knows: Callable[[str], bool]) -> None:
        self._knows = knows

    def find_unknown(self, text: str, start: int, end: int) -> Iterator[Span]:
        """Symbols that the tokenizer would lose, and runs of whole words with such a letter.

        A common word is not among them if it can be read without its accents. A name is.
        """
        if self._reads_all(text[start:end]):
            return
        run: tuple[int, int] | None = None
        for unit in _UNIT.finditer(text, start, end):
            known = self._reads_word(unit[0]) if unit["word"] else self._reads(unit[0])
            foreign = not known and unit[0][0].isalpha()
            if run and (not foreign or text[run[1] : unit.start()].strip(" \u200b")):
                yield Span(*run, "foreign", text[slice(*run)])
                run = None
            if foreign:
                run = (run[0] if run else unit.start(), unit.end())
            elif not known:
                yield Span(unit.start(), unit.end(), "symbol", unit[0])
        if run:
            yield Span(*run, "foreign", text[slice(*run)])

    def fold(self, text: str) -> str:
        """The text without those accents that the tokenizer lacks: `naive` for `naïve`."""
        if self._reads_all(text):
            return text
        return _WORD.sub(lambda word: self._fold_word(word[0]), text)

    def unfold(self, source: str, text: str) -> str:
        """Words that were copied from `fold(source)` get their accents back: `jalapeños`."""
        if self._reads_all(source):
            return text
        # A diaeresis only parts two vowels, and other languages write `naive`.
        words = (
            w for w in _WORD.findall(source) if "\u0308" not in unicodedata.normalize("NFD", w)
        )
        spelled = {self._fold_word(word).lower(): word.lower() for word in words}

        def restore(word: regex.Match[str]) -> str:
            if (own := spelled.get(word[0].lower(), word[0].lower())) == word[0].lower():
                return word[0]
            return own.upper() if word[0].isupper() else own.title() if word[0].istitle() else own

        return _WORD.sub(restore, text)

    def _fold_word(self, word: str) -> str:
        if not is_latin(word) or self._reads(word):
            return word
        return "".join(c if self._survives(c) else without_accent(c) for c in composed(word))

    def _reads_word(self, word: str) -> bool:
        letters = "".join(c for c in word if c not in _JOINERS)
        if self._reads(letters):
            return True
        common = letters.islower() or _LOANWORD.fullmatch("".join(map(without_accent, letters)))
        return bool(common) and self._reads(self._fold_word(letters))

    def _reads_all(self, text: str) -> bool:
        return all(c.isspace() or self._survives(c) for c in set(text))

    def _reads(self, unit: str) -> bool:
        return all(map(self._survives, composed(unit)))

    def _survives(self, character: str) -> bool:
        if character in PLAIN_FORMS:
            return True
        # Tokenizers flatten ², ½ and ™ to other characters, which changes the meaning.
        flattened = unicodedata.category(character) in ("No", "So") and not (
            unicodedata.is_normalized("NFKC", character)
        )
        # t5-small has a dozen Cyrillic letters, which does not make a word of them readable.
        alphabet = "бжпчш" if "\u0400" <= character <= "\u04ff" else ""
        return not flattened and all(map(self._knows, character + alphabet))


def is_latin(words: str) -> bool:
    return bool(_LATIN.fullmatch(words))


def is_ordinary(words: str) -> bool:
    """Whether words that the tokenizer lacks may be more than a name, a unit or a variable."""
    return bool(_ORDINARY.search(words))
