"""Words that have no counterpart in the other sentence, by a small dictionary and by likeness."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate

from domainmt.text.checks.lexicon import LISTS, Wording, classes_of

_STEM = 4  # letters. A shorter form stands only for itself.
_LOOKALIKES = str.maketrans("czyäöü", "kkiaou")
# What a word adds to a gap: with a counterpart, with none, and if the dictionary lacks it.
_FOUND, _MISSING, _UNKNOWN = -3.0, 1.0, 0.6
_COMMON = 0.4  # what a word such as "is" or "with" counts, beside others


def longest_gap(first: Wording, second: Wording) -> float:
    """About how many words in a row the first has that the second lacks."""
    if not _dictionary(first.language, second.language):
        return 0
    weights = (
        weight * (_COMMON if "common" in classes_of(word.lower(), first.language) else 1)
        for word, weight in zip(first.words, _weights(first, second), strict=True)
    )
    return max(accumulate(weights, lambda gap, each: max(0, gap + each), initial=0.0))


def is_part_of(part: Wording, whole: Wording) -> bool:
    """Whether the whole has each word of the part, and a further one that the dictionary knows."""
    return set(_weights(part, whole)) == {_FOUND} and _MISSING in _weights(whole, part)


def needs_translating(word: str, language: str, other: str) -> bool:
    """Whether the dictionary has it, and the other language has nothing like it."""
    entries = _entries(word, language, other)
    return bool(entries) and not entries & _entries(word, other, language)


def counterparts(word: str, language: str, text: Wording) -> list[str]:
    """The text's words, in small letters, that may translate a word of the language."""
    entries = _entries(word, language, text.language)
    words = map(str.lower, text.words)
    return [each for each in words if entries & _entries(each, text.language, language)]


def _weights(first: Wording, second: Wording) -> Iterator[float]:
    words = [word.lower() for word in second.words]
    unused = Counter(n for word in words for n in _entries(word, second.language, first.language))
    stems = {stem for word in words for stem in _stretches(word.translate(_LOOKALIKES), _STEM)}
    for word in map(str.lower, first.words):
        entries = _entries(word, first.language, second.language)
        if any(unused[n] > 0 for n in entries) or word.translate(_LOOKALIKES)[:_STEM] in stems:
            unused.subtract(entries)
            yield _FOUND
        else:
            yield _MISSING if entries else _UNKNOWN


@lru_cache(maxsize=50_000)
def _entries(word: str, language: str, other: str) -> frozenset[int]:
    dictionary, sizes = _dictionary(language, other), range(_STEM, min(len(word), 12) + 1)
    if language == "en":
        forms = [word[:size] for size in sizes]
    else:  # with compounds and prefixes
        forms = [form for size in sizes for form in _stretches(word, size)]
    return frozenset(number for form in (word, *forms) for number in dictionary.get(form, ()))


def _stretches(word: str, size: int) -> list[str]:
    return [word[start : start + size] for start in range(len(word) - size + 1)]


@cache
def _dictionary(language: str, other: str) -> dict[str, list[int]]:
    """The numbers of the entries that each form of the language is in."""
    forms = defaultdict(list)
    for file in LISTS.glob("*-*.txt"):
        if sorted(languages := file.stem.split("-")) == sorted((language, other)):
            lines = (line for line in file.read_text("utf-8").splitlines() if line[0] != "#")
            for number, entry in enumerate(";".join(lines).split(";")):
                for form in entry.split("=")[languages.index(language)].split():
                    forms[form].append(number)
    return dict(forms)
