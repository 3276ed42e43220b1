"""A resource file's entries and their places, by which it is edited and never rebuilt."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

Key = tuple[str, ...]

# Keys whose values are settings, although they stand among the texts.
SETTING = re.compile(r"(?i)(?:^|[._-])(?:accelerator|keycode|imagekey|shortcutkeys)$")
# As a label begins, or two words. Settings are mostly one word in lower case, or a command.
_PROSE = re.compile(
    r"\W*(?![A-Z\d_]+\Z|\w+[./=]\w)[^\W\d_a-z]|(?s:.*)(?<![\w./-])[^\W\d]{2,},? \w\w"
)


class Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


@dataclass(frozen=True)
class Value:
    """A text as the program shows it, and how another is written in its place."""

    start: int
    end: int
    text: str
    spell: Callable[[str], str]
    is_draft: bool | None = None  # None where the format has no such mark


@dataclass(frozen=True)
class Form:
    """What makes an entry one of a plural's forms."""

    category: str
    rename: Callable[[str], Edit] | None  # None if the format numbers its forms
    group: str = ""  # tells apart the plurals of one parent
    is_ordinal: bool = False


@dataclass(eq=False)
class Node:
    """An entry, or a group of them. One with neither value nor children is copied as it is."""

    key: str
    start: int
    end: int
    value: Value | None = None
    children: list["Node"] = field(default_factory=list)
    form: Form | None = None
    separator: str = ""  # between its children
    is_empty: bool = False  # a group, or a null, that holds nothing
    is_whole: bool = False  # its parts go by position, or depend on each other
    is_message: bool = False  # it is of no use with a part missing
    is_fixed: bool = False  # it belongs to its own file, and is added to no other
    above: int = 0  # characters of comment before `start`
    after: int = 0  # and after `end`

    @property
    def outer(self) -> tuple[int, int]:
        return self.start - self.above, self.end + self.after

    def walk(self, key: Key = ()) -> Iterator[tuple[Key, "Node"]]:
        yield key, self
        for child in self.children:
            yield from child.walk((*key, child.key))


@dataclass(frozen=True)
class Tree:
    text: str  # with LF for each line ending
    root: Node
    languages: tuple[str, ...] = ()  # that the file says its values are in
    source_language: str | None = None  # of a file that holds the source text too
    has_all_languages: bool = False
    is_evident: bool = True  # whether such a file is never anything but a resource

    @cached_property
    def values(self) -> dict[Key, Value]:
        """Of a repeated key the last counts, as it does for programs."""
        return {key: node.value for key, node in self.root.walk() if node.value}

    @cached_property
    def texts(self) -> dict[Key, str]:
        """The values that there are to translate."""
        fixed = {node.key for node in self.root.children if node.is_fixed}
        return {key: it.text for key, it in self.values.items() if it.text and key[0] not in fixed}

    def edited(self, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
        parts = []
        for edit in sorted(edits, key=lambda edit: edit[:2]):
            parts += [self.text[start : edit.start], edit.text]
            start = edit.end
        return "".join([*parts, self.text[start:end]])


@dataclass(frozen=True)
class Dialect:
    """What a format adds to the core."""

    parse: Callable[[str], Tree]
    # The source's text as a file in the target language, given both, and still untranslated.
    localise: Callable[[Tree, str, str], str] = lambda tree, src, tgt: tree.text
    # An existing target's text, with what it must declare to take entries of that template.
    declare: Callable[[Tree, Tree], str] = lambda tree, template: tree.text
    declaration: re.Pattern[str] | None = None  # of the encoding
    legacy_encoding: str | None = None  # of a file that is not UTF-8, by the format's own rule
    escape: Callable[[str], str] | None = None  # for characters that the encoding lacks
    is_often_unnamed: bool = True  # whether one that names no language may be a resource


def has_words(text: str) -> bool:
    """A letter alone is a menu's key, and what is in braces a placeholder."""
    is_key = len(text) == 1 and text.isascii()
    return not is_key and any(map(str.isalpha, re.sub(r"\{[^{}]*\}", "", text)))


def reads_as_prose(text: str) -> bool:
    return bool(_PROSE.match(text[:200]))


def indent_at(text: str, place: int) -> str | None:
    """None unless only space comes before it on its line."""
    start = place
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start:place] if not start or text[start - 1] == "\n" else None


def line_at(text: str, place: int) -> int:
    return text.count("\n", 0, place) + 1


def attach_comments(
    text: str, nodes: Sequence[Node], comment: re.Pattern[str], start: int = 0
) -> None:
    """Give each node the comments right above it, and one on its last line."""
    trailing = re.compile(rf"[ \t]*(?:{comment.pattern})")
    for node in nodes:
        top, indent = node.start, indent_at(text, node.start)
        for match in reversed(list(comment.finditer(text, start, node.start))):
            if text[match.end() : top] != f"\n{indent}" or indent_at(text, match.start()) != indent:
                break
            top = match.start()
        last = trailing.match(text, node.end)
        node.above, node.after = node.start - top, len(last[0]) if last else 0
        start = node.end + node.after
