"""Translating a document by rewriting it twice: to find its passages, and to put them back.

So a format is one plain function, and the translator still gets the whole document at once.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from xml.etree.ElementTree import Element

from domainmt.formats.documents.passages import Node, Token, divide, flat, is_blank
from domainmt.formats.documents.templates import text_tokens
from domainmt.formats.xml.codes import restore, text_of
from domainmt.formats.xml.inline import Code, neutral_tags
from domainmt.text.segment import Translation, in_order

_TAG = re.compile(r"(</?[gx]\d+/?>)")
_LAYOUT = re.compile(r"[\0-\x1f\x85\u2028\u2029]+")
_STRAY_SPACE = re.compile(r"(?<=[\d/]>) (?=[.,](?:\s|\Z))")  # as a model leaves after a marker
_NO_ELEMENT = Element("")


@dataclass
class Phrasebook:
    """Translations by their source, in which tags are neutral as in XLIFF: `<g1>`, `<x2/>`.

    A source that it has not met is added, and stands for its own translation.
    """

    entries: dict[str, Translation] = field(default_factory=dict)
    latest: str = ""  # the source that was last looked up

    @property
    def has_changes(self) -> bool:
        return any(source != entry.text for source, entry in self.entries.items())

    def flag(self, source: str, flag: str) -> None:
        entry = self.entries[source]
        self.entries[source] = replace(entry, flags=in_order([*entry.flags, flag]))

    def translate(self, tokens: Sequence[Token]) -> list[Token]:
        """The tokens with the text of each passage replaced, and its markup where it belongs."""
        parts = (self.passage(it) if isinstance(it, list) else [it] for it in divide(tokens))
        return [token for part in parts for token in part]

    def text(self, text: str) -> str:
        """For text that has no markup and needs no escapes."""
        return written(self.translate(list(text_tokens(text))), str)

    def passage(self, nodes: list[Node]) -> list[Token]:
        stands_for: dict[Code, list[Token]] = {}
        content = _spaced(list(_content(nodes, stands_for)), stands_for)
        spaced = text_of(content)  # a no-break space, say, may indent it
        source = self.latest = spaced.strip()
        entry = self.entries.setdefault(source, Translation(source))
        if entry.text == source:
            return list(flat(nodes))
        groups = {}
        for code, tag in neutral_tags(content).items():
            code.markup, groups[tag] = tag, stands_for[code]
        text = entry.text if _LAYOUT.search(source) else _LAYOUT.sub(" ", entry.text)
        text = text if _STRAY_SPACE.search(source) else _STRAY_SPACE.sub("", text)
        entry = self.entries[source] = restore(replace(entry, text=text.strip()), content, str)
        clinging = {
            code.markup
            for before, code in pairwise(content)
            if isinstance(code, Code) and stands_for[code][0].kind == "mark"
            if isinstance(before, str) and not before[-1:].isspace()
        }
        result: list[Token] = []
        for part in filter(None, _TAG.split(spaced.replace(source, entry.text))):
            _append(result, groups.get(part) or [Token("text", text=part)], part in clinging)
        return result


def _content(nodes: Sequence[Node], stands_for: dict[Code, list[Token]]) -> Iterator[str | Code]:
    """Text and codes. A pair with no text in it is one code."""
    for node in nodes:
        if isinstance(node, Token) and node.kind == "text":
            yield node.text
        elif isinstance(node, list) and not is_blank(node):
            first, last = (Code(role, _NO_ELEMENT, id(node)) for role in ("open", "close"))
            # Marks right after an opener go with it: in Word, they are a field's instruction.
            start = next(
                at for at, it in enumerate(node) if at and getattr(it, "kind", "") != "mark"
            )
            stands_for[first], stands_for[last] = list(flat(node[:start])), list(flat(node[-1:]))
            yield from (first, *_content(node[start:-1], stands_for), last)
        else:
            stands_for[code := Code("lone", _NO_ELEMENT)] = list(flat([node]))
            yield code


def _spaced(items: list[str | Code], stands_for: dict[Code, list[Token]]) -> list[str | Code]:
    """With a line break set off by spaces, and a mark inside a word put after it."""
    content: list[str | Code] = [""]
    for item in items:
        last = content[-1]
        if isinstance(item, Code):
            is_line = stands_for[item][0].kind == "line"
            content[-1:] = [f"{str(last).rstrip()} ", item, " "] if is_line else [last, item, ""]
        elif (
            not last
            and len(content) > 2
            and isinstance(code := content[-2], Code)
            and stands_for[code][0].kind == "mark"
            and str(content[-3])[-1:].isalpha()
            and (rest := re.match(r"[^\W\d]+", item))
        ):
            content[-3:] = [f"{content[-3]}{rest[0]}", code, item[rest.end() :]]
        else:
            content[-1] = f"{last}{item.lstrip(' ') if str(last).endswith(' ') else item}"
    return content


def _append(result: list[Token], group: list[Token], clings: bool) -> None:
    """A model spaces markers as words. A footnote's number and a line break take no space."""
    if result and result[-1].markup is None and (clings or group[0].kind == "line"):
        result[-1] = replace(result[-1], text=result[-1].text.rstrip(" "))
    if result and result[-1].kind == "line" and group[0].markup is None:
        group = [replace(group[0], text=group[0].text.lstrip(" "))]
    result += group


def written(tokens: Sequence[Token], escape: Callable[[str], str]) -> str:
    return "".join(escape(it.text) if it.markup is None else it.markup for it in tokens)
