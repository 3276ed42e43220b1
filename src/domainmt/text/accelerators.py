"""The mark before the letter that picks a menu item: `&File`, `_Open`, `E&xit`, `~Save`.

The model sees the label without it, and the translation gets it back on a letter of its own.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import regex

from domainmt.text.markup import UNSPACED

_MARKED = regex.compile(
    r"""
    \ ?\((?P<mark>[&_~])(?P<right>[A-Za-z\d])\)(?<=\S\ ?\(..\))        # ファイル(&F)
  | (?<![^\s("'“‘„«\[/-])(?<!(?<!\p{L})[-/])
    (?P<left>\p{L}*+)(?P<mark>[&_~])(?P<right>[\p{L}\d]++)
    (?![\w=@\\\ufffc]|\((?!e?[ns]\))|[.:/]\p{Ll}|::)
    """,
    regex.VERBOSE,
)
_ENDS_SENTENCE = regex.compile(r"(?r)(?<!\.)[.!?]\s*$")
_ENDS_LABEL = " .…:：?？!！。"
_TYPED_INDIRECTLY = regex.compile(rf"{UNSPACED}|\p{{Hangul}}")
_KEY = regex.compile(r"[\p{L}\d]")


@dataclass(frozen=True)
class Accelerator:
    mark: str
    key: str
    start: int  # of what is taken out of the label
    end: int

    def remove_from(self, text: str) -> str:
        return text[: self.start] + text[self.end :]


def find_accelerator(text: str, is_word: Callable[[str], bool]) -> Accelerator | None:
    """The one accelerator of a label whose markup is blanked out."""
    for mark in "&_~":
        found = _only_mark(text, mark)
        if found and _is_accelerator(found, is_word):
            return _accelerator(found)
    return None


def find_translated(text: str, mark: str) -> Accelerator | None:
    """The accelerator in the translation of a label that is known to have one."""
    found = _only_mark(text, mark)
    return _accelerator(found) if found else None


def _only_mark(text: str, mark: str) -> regex.Match[str] | None:
    """The only use of the mark. A doubled one, or one before a space, stands for itself."""
    if mark not in text or text.replace(mark * 2, "").replace(f" {mark} ", "").count(mark) != 1:
        return None
    return next((match for match in _MARKED.finditer(text) if match["mark"] == mark), None)


def _accelerator(match: regex.Match[str]) -> Accelerator:
    span = match.span() if match["left"] is None else match.span("mark")
    return Accelerator(match["mark"], match["right"][0], *span)


def _is_accelerator(match: regex.Match[str], is_word: Callable[[str], bool]) -> bool:
    """Tells it from `R&D`, `drag&drop`, `user_id`, `_private` and `~5`."""
    left, mark, right = match["left"], match["mark"], match["right"]
    if left is None:
        return True
    word = left + right
    in_sentence = word.islower() and bool(_ENDS_SENTENCE.search(match.string))
    if not left:
        if mark == "~":
            return right[0].isalpha() and not in_sentence
        return right != "c" if mark == "&" else not in_sentence
    if word == "OK":
        return True
    if not (right.isalpha() and right.islower()) or (len(word) == 2 and word.islower()):
        return False
    whole = is_word(word) or is_word(word.lower())
    halves = all(len(half) > 1 and is_word(half.lower()) for half in (left, right))
    if mark == "_" and left.islower():
        is_label = not in_sentence and not match.string.islower()
        return is_label and whole and not halves and not (len(right) > 3 and is_word(right))
    return whole or not (halves and min(len(left), len(right)) > 2)


def without_marks(prose: str, mark: str, source: str) -> str:
    """A model's words without marks of its own, which would make a second accelerator."""
    lone = f" {mark} "
    kept = lone if lone in source else " && " if mark == "&" else " "
    return kept.join(part.replace(mark, "") for part in prose.split(lone))


def place(accelerator: Accelerator, pieces: Sequence[str], free: Sequence[bool]) -> str:
    """Join the pieces of a translation, with the mark in one of those that are free.

    It goes on the source's key if the translation has that letter, since the keys of a menu were
    chosen to differ, and otherwise on a word's first letter. Accented letters come last.
    """
    text = "".join(pieces)
    words = "".join(p if ok else " " * len(p) for p, ok in zip(pieces, free, strict=True))
    places = [key.start() for key in _KEY.finditer(words) if not _TYPED_INDIRECTLY.match(key[0])]
    if not places or _TYPED_INDIRECTLY.search(words):
        end = len(text) - len(pieces[-1]) + len(pieces[-1].rstrip(_ENDS_LABEL))
        return f"{text[:end]}({accelerator.mark}{accelerator.key.upper()}){text[end:]}"

    def rank(index: int) -> tuple[bool, ...]:
        letter, first = words[index], not words[index - 1 : index].isalnum()
        return letter.lower() == accelerator.key.lower(), letter.isascii(), letter.isalpha(), first

    best = max(places, key=rank)
    return text[:best] + accelerator.mark + text[best:]
