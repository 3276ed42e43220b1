"""Telling from the text that a file's languages are the wrong way round, or not those wanted."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import PurePath

from domainmt.errors import InputError
from domainmt.text.languages import language_of, missing_language
from domainmt.text.pair import Pair

_WINDOW = 40  # pairs that are judged together
_MOST_SKIPPED = 10_000  # pairs between two windows
_CHARACTERS = 200  # of each segment
_MIN_BYTES = 60  # on each side
# How far a side must be from its stated language: log-likelihood, over the root of its bytes.
# In gettext catalogs, close languages such as Bosnian and Croatian were confused up to 2.
_MARGIN = 3.0


def refuse_swapped(pairs: Iterable[Pair], src: str, tgt: str | None, file: str) -> Iterator[Pair]:
    """One file's pairs, unchanged. It may be two joined, so more than its start is looked at."""
    stream, done = iter(pairs), 0
    while tgt and (window := list(islice(stream, _WINDOW))):
        if is_swapped(window, src, tgt):
            where = f" from pair {done + 1:,} or before" if done else ""
            raise InputError(
                f"its languages are swapped{where}: the '{src}' side has {window[0].src[:60]!r}, "
                f"and the '{tgt}' side {window[0].tgt[:60]!r}",
                "Correct the file's header, language codes or name. Give a table that has no "
                f"header one, with {tgt} before {src}. If every file is so, check the languages.",
                file=file,
            )
        yield from window
        skipped = min(done // 2, _MOST_SKIPPED)
        yield from islice(stream, skipped)
        done += _WINDOW + skipped
    yield from stream


def refuse_third_language(
    pairs: Iterable[Pair], src: str, tgt: str | None, file: str
) -> Iterator[Pair]:
    """One file's pairs, unless its path and its text agree on another target language.

    Neither is enough alone: `it/` may be about computers, and a few words may be of any language.
    """
    stream, words = iter(pairs), re.split(r"[\W_]+", " ".join(PurePath(file).parts[-3:]))
    named = set(map(language_of, words)) - {None, language_of(src), language_of(tgt or "")}
    window = list(islice(stream, _WINDOW)) if tgt and named else []
    text = "\n".join(pair.tgt[:_CHARACTERS] for pair in window).encode()
    if tgt and len(text) >= _MIN_BYTES:
        import py3langid

        scores = dict(py3langid.rank(text))
        found = max(scores, key=scores.__getitem__)
        lead = scores[found] - scores.get(language_of(tgt), math.inf)
        if found in named and lead > _MARGIN * math.sqrt(len(text)):
            raise missing_language(tgt, [src, found], file)
    return chain(window, stream)


def is_swapped(pairs: Sequence[Pair], src: str, tgt: str) -> bool:
    """Whether one side is in the other's language, and the other is clearly not.

    So it is enough that the identifier knows one of the two, and untranslated text is no swap.
    """
    stated = [language_of(src), language_of(tgt)]
    columns = [pair.src for pair in pairs], [pair.tgt for pair in pairs]
    sides = ["\n".join(text[:_CHARACTERS] for text in column).encode() for column in columns]
    if stated[0] == stated[1] or min(map(len, sides)) < _MIN_BYTES:
        return False
    import py3langid

    scores = [dict(py3langid.rank(side)) for side in sides]
    found = [max(own, key=own.__getitem__) for own in scores]
    return all(ours != theirs for ours, theirs in zip(found, stated, strict=True)) and any(
        found[1 - side] == language
        and scores[side][found[side]] - scores[side][language] > _MARGIN * math.sqrt(len(text))
        for side, (language, text) in enumerate(zip(stated, sides, strict=True))
    )
