"""Text that was copied where it should have been translated."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import regex

from domainmt.text.checks.alignment import needs_translating
from domainmt.text.checks.lexicon import BY_AFFIX, WORD, Wording, classes_of

# Short quotations, and words that are part of a name in code, are rightly copied.
_VERBATIM = regex.compile(
    r"""["“„«][^"“”„«»]{1,30}+["“”»] | (?<!\w)['‘‚][^'‘]{1,30}+['‘](?!\w)
      | (?<!\S)(?:-|[^\s_/=@|]*+[_/=@|]|\w++-\w|\w++\.\w)\S*+""",
    regex.VERBOSE,
)
_GERMANIC = ("de", "nl")


def is_untranslated(source: Wording, translation: Wording) -> bool:
    if source.language == translation.language:
        return False
    words = WORD.findall(_VERBATIM.sub(" ", translation.text))
    if _lowered(source.words) == _lowered(translation.words):
        words = words or list(translation.words) * (not translation.is_label)
        # Chat has names in small letters too.
        is_phrase = len(words) > 1 and not (source.is_label and _is_small(words[0]))
        return (is_phrase and any(map(_is_small, words))) or any(
            _is_foreign(word, source, translation) or _looks_foreign(word, source, translation)
            for word in words
        )
    return any(_is_prose(run, source, translation) for run in _copied_runs(source, words))


def copies_capitals(source: str, translation: str, src: str, tgt: str) -> bool:
    """Whether an ordinary word in capitals was copied: a stressed word, unless it is a keyword."""
    ours, theirs = Wording.of(source, src), Wording.of(translation, tgt)
    copied = (word.lower() for word in set(ours.words) & set(theirs.words) if word.isupper())
    return ours.language != theirs.language and any(
        "native" in classes_of(word, ours.language) and _is_foreign(word, ours, theirs)
        for word in copied
        if len(word) > 3
    )


def _copied_runs(source: Wording, words: list[str]) -> Iterator[list[str]]:
    neighbours = set(pairwise(_lowered(source.words)))
    pairs = groupby(pairwise(words), lambda pair: _lowered(pair) in neighbours)
    for copied, group in pairs:
        if copied:
            run = list(group)
            yield [run[0][0], *(second for _, second in run)]
    yield from ([word] for word in set(words) & set(source.words))


def _is_prose(run: list[str], source: Wording, translation: Wording) -> bool:
    """As against a name or a title, in which only the common words have no capital."""
    small = [word for word in run if _is_small(word)]
    foreign = [word for word in small if _is_foreign(word, source, translation)]
    common = [word for word in small if "common" in classes_of(word, source.language)]
    if len(run) == 1 and source.is_label:  # where a capital does not show a name
        return bool(translation.listed) and _is_foreign(run[0], source, translation)
    if len(run) == 1 and run[0] == source.words[0] and _is_small(source.words[1]):
        return bool(translation.listed) and "native" in classes_of(run[0].lower(), source.language)
    if len(run) == 1:
        return bool(translation.listed and foreign and not common)
    # Related languages share runs of words. English has no such relative.
    unlikely = 3 if "en" in (source.language, translation.language) else 6
    if len(small) >= unlikely:
        return True
    # The `of the` of a title lies between its capitals.
    in_title = len(common) == len(small) and not (_is_small(run[0]) or _is_small(run[-1]))
    return bool(set(foreign) & set(common)) and not in_title and len(small) > 1


def _is_foreign(word: str, source: Wording, translation: Wording) -> bool:
    """Whether the lists know it as a word of the source language alone."""
    if word.isupper():
        return False
    ours, theirs = (
        classes_of(word.lower(), each.language) - BY_AFFIX for each in (source, translation)
    )
    return len(word) > 1 and bool(ours) and not theirs


def _looks_foreign(word: str, source: Wording, translation: Wording) -> bool:
    """A weaker sign, which counts only if nothing at all was translated."""
    if word.isupper() or len(word) < 2 or not translation.listed:
        return False
    word = word.lower()
    # The languages that English took its endings from share them.
    spelled = translation.language in _GERMANIC and "spelling" in classes_of(word, source.language)
    return spelled or needs_translating(word, source.language, translation.language)


def _is_small(word: str) -> bool:
    """Also true in a script without capitals."""
    return word == word.lower() and len(word) > 1


def _lowered(words: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(str.lower, words))
