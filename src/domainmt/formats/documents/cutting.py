"""Cutting a translation into parts of given lengths, where a reader would pause."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import regex

from domainmt.formats.documents.passages import Token
from domainmt.text.notations import UNSPACED

_PLACE = regex.compile(
    rf"(?<= )(?=[^ :;!?»%])(?<!« )|(?<={UNSPACED}|[，、。！？])(?={UNSPACED})(?=\p{{Lo}})"
)
_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\u3000-\u303f\uff00-\uff60]")
_PAUSE = regex.compile(r"[,;:.!?…–—，、。！？]\s*$")
_WORTH_OF_PAUSE = 12  # columns by which a cut may move to fall after punctuation


def width(tokens: Sequence[Token]) -> int:
    """In columns, of which a Chinese character takes two."""
    text = "".join(token.text for token in tokens if token.kind in ("text", "word"))
    return len(text) + len(_WIDE.findall(text))


def cut(tokens: Sequence[Token], shares: Sequence[int]) -> list[list[Token]]:
    """A part for each share, with its pairs whole. The last are empty if words run out."""
    words = list(_words(tokens))
    ends = list(accumulate(map(width, words)))
    pauses = [any(_PAUSE.search(it.text) for it in word if it.kind == "text") for word in words]
    cuts, total = [0], sum(shares)
    for number, share in enumerate(accumulate(shares[:-1]), 1):
        wanted = ends[-1] * share / total if ends else 0
        last = max(cuts[-1] + 1, len(words) - len(shares) + number)
        costs = {
            at: abs(ends[at - 1] - wanted) - min(_WORTH_OF_PAUSE, ends[-1] / 6) * pauses[at - 1]
            for at in range(cuts[-1] + 1, min(last, len(words)) + 1)
        }
        cuts.append(min(costs, key=costs.__getitem__, default=len(words)))
    opened: list[Token] = []
    parts = []
    for start, end in pairwise([*cuts, len(words)]):
        part = [*opened, *(token for word in words[start:end] for token in word)]
        opened = _still_open(part)
        while part and part[-1].kind == "text" and part[-1].text.isspace():
            part.pop()
        closers = [
            Token("close", f"</{it.text}>", it.text) for it in opened[::-1] if end < len(words)
        ]
        parts.append(part + closers if start < end else [])
    return parts


def _words(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """Each with its tags, and with the space after it as a token of its own."""
    word: list[Token] = []
    for token in tokens:
        is_text = token.kind == "text"
        for number, piece in enumerate(_PLACE.split(token.text) if is_text else [""]):
            after_space = (
                word and word[-1].text.isspace() and token.kind != "close" and piece != " "
            )
            if (number or after_space) and any(
                it.kind in ("text", "word") and it.text.strip() for it in word
            ):
                yield word
                word = []
            spaced = filter(None, (piece.rstrip(" "), " " * piece.endswith(" ")))
            word += [Token("text", text=each) for each in spaced] if is_text else [token]
    if word:
        yield word


def _still_open(tokens: Sequence[Token]) -> list[Token]:
    opened: list[Token] = []
    for token in tokens:
        if token.kind == "open":
            opened.append(token)
        elif token.kind == "close":
            del opened[-1:]
    return opened
