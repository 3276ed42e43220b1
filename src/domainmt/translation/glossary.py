"""Terms with a fixed translation, or with none."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import regex

from domainmt.errors import InputError
from domainmt.text.markup import Span
from domainmt.text.notations import GRAPHEME, UNSPACED
from domainmt.text.spelling import composed
from domainmt.translation.term_lists import read_entries

# Each character of an unspaced script is a token, so a term may start and end anywhere in it.
_TOKEN = regex.compile(rf"(?:(?!{UNSPACED})\w)++|(?!\s){GRAPHEME}")
_LAYOUT = regex.compile(r"[^\S \u00a0\u202f]")  # tabs and line breaks
_SENTENCE_START = regex.compile(r"(?r)(?:^|[.!?]\s)[^\w]{0,10}$")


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
        """The terms in `text[start:end]`, each with its translation."""
        tokens = list(_TOKEN.finditer(text, start, end))
        first = 0
        while first < len(tokens):
            size, span = self._longest(text, tokens, first)
            first += size
            if span:
                yield span

    def _longest(
        self, text: str, tokens: list[regex.Match[str]], first: int
    ) -> tuple[int, Span | None]:
        best: tuple[int, Span | None] = (1, None)
        words: tuple[str, ...] = ()
        start = tokens[first].start()
        for index in range(first, len(tokens)):
            words += (_plain(tokens[index][0]),)
            end = tokens[index].end()
            found = text[start:end]
            if tuple(map(str.casefold, words)) not in self._prefixes or _LAYOUT.search(found):
                break
            if (target := self._translate(words)) is not None:
                if target and found[0].isupper() and _starts_sentence(text, start):
                    target = _capitalise(target)
                best = (len(words), Span(start, end, "term", target or found))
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
