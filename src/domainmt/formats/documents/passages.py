"""A document's tokens, divided into the passages that are translated and the markup around them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from domainmt.formats.limits import MAX_NESTING

Kind = Literal[
    "text",
    "open",  # these two are around text, as a link is
    "close",
    "word",  # stays as it is, and is a part of the sentence: code, a variable
    "mark",  # stays, and is no part of it: a bookmark, a footnote's number
    "line",  # a line break, which the sentence may run across
    "break",  # no sentence runs across it
]


@dataclass(frozen=True, eq=False, slots=True)
class Token:
    kind: Kind
    markup: Any = None  # as the file has it. The text of a translation has none.
    text: str = ""  # what a reader sees, or the name that the halves of a pair share
    is_apart: bool = False  # side by side, such pairs are the items of a menu and no sentence


Node = Token | list["Node"]  # a list is a pair, with all that is between its halves


def flat(nodes: Sequence[Node]) -> Iterator[Token]:
    for node in nodes:
        yield from flat(node) if isinstance(node, list) else [node]


def is_blank(node: Node) -> bool:
    return not any(token.kind == "text" and token.text.strip() for token in flat([node]))


def has_letters(*nodes: Node) -> bool:
    return any(token.kind == "text" and any(map(str.isalpha, token.text)) for token in flat(nodes))


def divide(tokens: Sequence[Token]) -> Iterator[Token | list[Node]]:
    """The tokens in order, those of each passage in a list. A passage has only whole pairs."""
    levels: list[list[Node]] = [[]]
    ends = set(_sentence_breaks(tokens))
    for at, token in enumerate(tokens):
        opener = next(flat(levels[-1])) if len(levels) > 1 else None
        if token.kind == "open" and len(levels) < MAX_NESTING:
            levels.append([token])
        elif token.kind == "close" and opener and opener.text == token.text:
            pair = [*levels.pop(), token]
            levels[-1].append(pair)
        elif token.kind in ("open", "close", "break") or at in ends:
            yield from _ended(levels)
            yield token
            levels = [[]]
        else:
            levels[-1].append(token)
    yield from _ended(levels)


def _sentence_breaks(tokens: Sequence[Token]) -> Iterator[int]:
    """Line breaks, and marks after a full stop, unless a small letter follows."""
    following = ""
    for at, token in reversed(list(enumerate(tokens))):
        is_footnote = token.kind == "mark" and tokens[at - 1].text.endswith((".", "!", "?"))
        if (token.kind == "line" or is_footnote) and not following[:1].islower():
            yield at
        if token.kind in ("text", "word", "line", "break"):
            following = (token.text.strip() or following) if token.kind == "text" else ""


def _ended(levels: list[list[Node]]) -> Iterator[Token | list[Node]]:
    """A pair that is still open at a break lies around passages, and in none."""
    yield from _passages(levels[0])
    for opener, *inside in levels[1:]:
        yield from flat([opener])
        yield from _passages(inside)


def _passages(nodes: list[Node]) -> Iterator[Token | list[Node]]:
    """Markup at a passage's edge is left out of it, so that it matches the memory's plain text."""
    worded = [node for node in nodes if has_letters(node)]
    if not worded:
        yield from flat(nodes)
    elif all(isinstance(n, list) and (len(worded) == 1 or next(flat(n)).is_apart) for n in worded):
        for node in nodes:
            yield from _ended([[], node[:-1]]) if isinstance(node, list) else ()
            yield from flat(node[-1:] if isinstance(node, list) else [node])
    else:
        said = [at for at, node in enumerate(nodes) if not _is_silent(node)]
        yield from flat(nodes[: said[0]])
        yield nodes[said[0] : said[-1] + 1]
        yield from flat(nodes[said[-1] + 1 :])


def _is_silent(node: Node) -> bool:
    return is_blank(node) and all(token.kind != "word" for token in flat([node]))
