"""Hypotheses that went wrong: how to tell, and how to mend their markers by rule."""

from collections.abc import Iterator

import regex

from domainmt.text.markup import UNSPACED, find_markup, gaps
from domainmt.text.masking import MARKER, Masked

_UNSPACED = regex.compile(UNSPACED)
_NOT_WORD = regex.compile(r"[^\p{L}\p{M}\d]++")
_LOOP = regex.compile(r"(.{1,60}?)\1{2,}+")
_TOKEN = regex.compile(rf"\s*+(?:{MARKER.pattern}|{UNSPACED}\p{{M}}*+|[\w|]++|\S)")
_FINAL_PUNCTUATION = regex.compile(r"[.!?:…。！？]++")


def is_degenerate(source: str, hypothesis: str) -> bool:
    """Whether it is empty, loops, or is far too long or short to be a translation."""
    ours, theirs = _words(hypothesis), _words(source)
    size, expected = _size(MARKER.sub("", hypothesis)), _size(MARKER.sub("", source))
    return (
        not ours.strip()
        or not (expected - 20) / 4 <= size <= 3 * expected + 40
        or _longest_loop(ours) > max(11, 3 * _longest_loop(theirs))
    )


def _words(text: str) -> str:
    return _NOT_WORD.sub(" ", MARKER.sub(" ", text) + " ").casefold()


def _size(text: str) -> int:
    """The length in Latin letters, of which a Chinese or Japanese character is worth about two."""
    return len(text) + len(_UNSPACED.findall(text))


def _longest_loop(words: str) -> int:
    return max((_size(match[0]) for match in _LOOP.finditer(words)), default=0)


def mend_markers(source: Masked, hypothesis: str) -> Iterator[str]:
    """The hypothesis with each of the source's markers once, and no invented markup.

    The mildest change comes first, and the caller takes the first that works.
    """
    around = gaps(hypothesis, find_markup(hypothesis))
    prose = "".join(hypothesis[start:end] for start, end in around)
    yield from _arrangements(source, prose)
    if "%" in prose:  # the wide sign means the same, and starts no directive
        yield from _arrangements(source, prose.replace("%", "％"))


def _arrangements(source: Masked, hypothesis: str) -> Iterator[str]:
    markers = [match[0] for match in MARKER.finditer(source.text)]
    for trusted in (set(markers), set(markers) - source.tags, set()):
        tokens = _drop_surplus(_tokens(hypothesis), trusted)
        text = "".join(_insert_missing(_tokens(source.text), tokens)).strip()
        yield text
        yield _renumber(text, markers)
    yield " ".join(MARKER.sub(r" \g<0> ", text).split())


def _renumber(text: str, markers: list[str]) -> str:
    in_order = iter(markers)
    return MARKER.sub(lambda _: next(in_order, ""), text)


def _tokens(text: str) -> list[str]:
    """Markers, words and punctuation, each with the space before it."""
    text = MARKER.sub(lambda match: f"[{int(match[1])}]", text)
    return [match[0] for match in _TOKEN.finditer(f" {text}".rstrip())]


def _is_marker(token: str) -> bool:
    return bool(MARKER.fullmatch(token.strip()))


def _drop_surplus(tokens: list[str], wanted: set[str]) -> list[str]:
    kept, space = [], ""
    for token in tokens:
        if _is_marker(token) and token.strip() not in wanted:
            space = space or (" " if token[0].isspace() else "")
            continue
        wanted.discard(token.strip())
        kept.append(space + token if token[0].isalnum() else token)
        space = ""
    return kept


def _insert_missing(source: list[str], tokens: list[str]) -> list[str]:
    """Put each missing marker as far through the words as it is in the source."""
    present = {token.strip() for token in tokens}
    # A place is before a word, or after the last one.
    words = [index for index, token in enumerate(tokens) if token.strip()[0].isalnum()]
    places = [0, *words[1:], words[-1] + 1 if words else len(tokens)]
    total = sum(token.strip()[0].isalnum() for token in source)
    inserted: dict[int, str] = {}
    seen = 0
    for index, token in enumerate(source):
        seen += token.strip()[0].isalnum()
        if _is_marker(token) and token.strip() not in present:
            place = places[round(seen / max(total, 1) * (len(places) - 1))]
            if seen == total and any(map(_FINAL_PUNCTUATION.search, source[index - 1 : index])):
                place = len(tokens)
            inserted[place] = f"{inserted.get(place, '')} {token.strip()}"
    result = []
    for index, token in enumerate([*tokens, ""]):
        result += [*_tokens(inserted.get(index, "").strip()), token]
    return result[:-1]
