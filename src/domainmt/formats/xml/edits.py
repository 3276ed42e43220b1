"""Changes to a piece of XML that leave every other byte of it alone."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element

from domainmt.formats.xml.stream import Parents, local

_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})


class Span(NamedTuple):
    """The bytes at which an element's start tag, inside and end tag begin, and where it ends."""

    start: int
    inside: int
    closing: int
    end: int


class Edit(NamedTuple):
    start: int
    end: int
    markup: str


@dataclass(frozen=True)
class Fragment:
    element: Element
    parents: Parents
    data: bytes  # UTF-8
    spans: Mapping[Element, Span]

    def spell(self, element: Element) -> tuple[str, str, str]:
        """An element's start tag, inside and end tag."""
        start, inside, closing, end = self.spans[element]
        data = self.data
        return (
            data[start:inside].decode(),
            data[inside:closing].decode(),
            data[closing:end].decode(),
        )

    def edited(self, edits: Iterable[Edit] = (), within: Element | None = None) -> str:
        """The fragment, or the inside of one of its elements, with the edits made."""
        at, stop = (0, len(self.data)) if within is None else self.spans[within][1:3]
        parts = []
        for start, end, markup in sorted(edits, key=lambda edit: edit[:2]):
            parts += [self.data[at:start].decode(), markup]
            at = max(at, end)  # markup may be put beside an element that is removed
        return "".join([*parts, self.data[at:stop].decode()])

    def escape(self, text: str) -> str:
        markup = _NOT_XML.sub("", text).translate(_ESCAPES)
        return markup.replace("\n", "\r\n") if b"\r\n" in self.data else markup

    def set_attributes(self, element: Element, attributes: Mapping[str, str]) -> Edit:
        """A name may be `{namespace}name` if the element has an attribute in that namespace."""
        start, inside, *_ = self.spans[element]
        tag = self.spell(element)[0]
        spelt = (it[1] for it in _ATTRIBUTE.finditer(tag) if not it[1].startswith("xmlns"))
        prefixes = {
            name.removesuffix(local(name)): spelling.removesuffix(local(name))
            for name, spelling in zip(element.attrib, spelt, strict=False)
        }
        named = {
            prefixes.get(name.removesuffix(local(name)), "") + local(name): value
            for name, value in attributes.items()
        }
        return Edit(start, inside, _with_attributes(tag, named))

    def set_inside(self, element: Element, markup: str, attributes: Mapping[str, str]) -> Edit:
        start, _, end = self.spell(element)
        if not end:
            start, end = start[:-2].rstrip() + ">", f"</{_name(start)}>"
        span = self.spans[element]
        return Edit(span.start, span.end, _with_attributes(start, attributes) + markup + end)

    def insert_after(self, element: Element, markup: str) -> Edit:
        """Put markup after an element, on a line of its own if the element has one."""
        end = self.spans[element].end
        return Edit(end, end, self._indent(element) + markup)

    def insert_before(self, element: Element, markup: str) -> Edit:
        start = self.spans[element].start
        return Edit(start, start, markup + self._indent(element))

    def remove(self, element: Element) -> Edit:
        """Take an element out, with its line if it has one to itself."""
        start, *_, end = self.spans[element]
        return Edit(start - len(self._indent(element)), end, "")

    def like(self, model: Element, name: str, inside: str, attributes: Mapping[str, str]) -> str:
        """A new element with another's prefix and namespace declarations."""
        start = self.spell(model)[0]
        prefix, colon, _ = _name(start).rpartition(":")
        found = _ATTRIBUTE.finditer(start)
        kept = "".join(f" {it[1]}={it[2]}" for it in found if it[1].startswith("xmlns"))
        name = prefix + colon + name
        return f"{_with_attributes(f'<{name}{kept}>', attributes)}{inside}</{name}>"

    def _indent(self, element: Element) -> str:
        before = self.data[: self.spans[element].start]
        space = before[len(before.rstrip()) :].decode()
        match = re.search(r"(?:\r\n|\r|\n)[ \t]*\Z", space)
        return match[0] if match else ""


def _name(start_tag: str) -> str:
    return re.split(r"[\s/>]", start_tag[1:], maxsplit=1)[0]


def _with_attributes(start_tag: str, attributes: Mapping[str, str]) -> str:
    for name, value in attributes.items():
        quoted = '"' + value.translate(_ESCAPES).replace('"', "&quot;") + '"'
        old = next((it for it in _ATTRIBUTE.finditer(start_tag) if it[1] == name), None)
        if old:
            start_tag = start_tag[: old.start(2)] + quoted + start_tag[old.end(2) :]
        else:
            at = len(start_tag.rstrip("/> \t\r\n"))
            start_tag = f"{start_tag[:at]} {name}={quoted}{start_tag[at:]}"
    return start_tag
