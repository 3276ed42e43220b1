"""Terms with a fixed translation, or with none."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import regex

from domainmt.errors import InputError
from domainmt.text.markup import Span
from domainmt.text.notations import GRAPHEME, UNSPACED
from domainmt.text.spelling import composed
from domainmt.translation.inflection import base_forms
from domainmt.translation.term_lists import read_entries

# Each character of an unspaced script is a token, so a term may start and end anywhere in it.
_TOKEN = regex.compile(rf"(?:(?!{UNSPACED})\w)++|(?!\s){GRAPHEME}")
_LAYOUT = regex.compile(r"[^\S \u00a0\u202f]")  # tabs and line breaks
_SENTENCE_START = regex.compile(r"(?r)(?:^|[.!?]\s)[^\w]{0,10}$")
_INFLECTING = regex.compile(r"(?:\p{Lu}?[\p{Ll}\p{M}]++(?:[ '’-](?=.)|$))++")  # ordinary words


class Term(NamedTuple):
    span: Span  # with its translation as the text
    listed: str  # its source, uninflected
    is_name: bool  # its translation has only one form, or it has none
    is_inflected: bool


class Glossary:
    """Finds terms as whole words, the longest first. An empty translation keeps the term.

    A term in small letters matches in any case. One with a capital, such as `Word` or `IT`, matches
    only as written or all in capitals.
    """

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._terms = {_tokens(term): " ".join(target.split()) for term, target in terms.items()}
        self._terms.pop((), None)
        self._in_capitals = {tuple(map(str.upper, term)): term for term in self._terms}
        self._prefixes = {
            tuple(map(str.casefold, term[:size]))
            for term in self._terms
            for size in range(1, len(term) + 1)
        }

    def __len__(self) -> int:
        return len(self._terms)

    def find(self, text: str, start: int, end: int) -> Iterator[Span]:
        """The terms in `text[start:end]`, as they are listed, each with its translation."""
        return (term.span for term in self.terms_in(text, start, end))

    def terms_in(self, text: str, start: int, end: int, src: str = "") -> Iterator[Term]:
        """With the text's language `src`, in their inflected forms too."""
        tokens = list(_TOKEN.finditer(text, start, end))
        first = 0
        while first < len(tokens):
            size, term = self._longest(text, tokens, first, src)
            first += size
            if term:
                yield term

    def _longest(
        self, text: str, tokens: list[regex.Match[str]], first: int, src: str
    ) -> tuple[int, Term | None]:
        best: tuple[int, Term | None] = (1, None)
        words: tuple[str, ...] = ()
        start, is_inflected = tokens[first].start(), False
        for index in range(first, len(tokens)):
            word, end = _plain(tokens[index][0]), tokens[index].end()
            found = text[start:end]
            longer = ((*words, form) for form in (word, *base_forms(word, src)))
            words = next((w for w in longer if tuple(map(str.casefold, w)) in self._prefixes), ())
            if not words or _LAYOUT.search(found):
                break
            is_inflected |= words[-1] != word
            if (target := self._translate(words)) is not None:
                is_name = _tokens(target) == words or not _INFLECTING.fullmatch(target)
                if target and found[0].isupper() and _starts_sentence(text, start):
                    target = _capitalise(target)
                if not (is_name and is_inflected):
                    span = Span(start, end, "term", target or found)
                    best = (len(words), Term(span, " ".join(words), is_name, is_inflected))
        return best

    def _translate(self, words: tuple[str, ...]) -> str | None:
        for spelling in (words, tuple(map(str.lower, words)), self._in_capitals.get(words)):
            if spelling in self._terms:
                return self._terms[spelling]
        return None


def read_glossary(path: Path, src: str, tgt: str, encoding: str | None = None) -> Glossary:
    """A glossary from a table, a list of terms to keep, or any file of translations."""
    targets: dict[str, str] = {}
    for term, target, line in read_entries(Path(path), src, tgt, encoding):
        if (targets.setdefault(term, target) or term) != (target or term):
            cause = f"'{term}' is given as both '{targets[term] or term}' and '{target or term}'"
            raise InputError(cause, "Keep one of them.", file=path, line=line)
    if not targets:
        raise InputError("it has no terms", "Write a term and its translation a line.", file=path)
    return Glossary(targets)


def _tokens(term: str) -> tuple[str, ...]:
    return tuple(map(_plain, _TOKEN.findall(term)))


def _plain(token: str) -> str:
    return composed(token).replace("’", "'")


def _starts_sentence(text: str, start: int) -> bool:
    return bool(_SENTENCE_START.search(text[max(0, start - 12) : start]))


def _capitalise(target: str) -> str:
    return target[0].upper() + target[1:] if target.split()[0].islower() else target
