"""An XML file's elements with their places. No DTD is opened, and no entity expanded."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from domainmt.errors import InputError
from domainmt.formats.base import Unsuited
from domainmt.formats.limits import check_nesting
from domainmt.formats.resources.tree import Edit

COMMENT = re.compile(r"<!--(?s:.*?)-->")
ENTITY = "&"  # the tag of an element that stands for a reference to an entity

_START_TAG = re.compile(r"""<[^"'>]*(?:(?:"[^"]*"|'[^']*')[^"'>]*)*>""")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe]")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})


@dataclass
class Element:
    tag: str
    attributes: dict[str, str]
    start: int
    inside: int
    closing: int = 0
    end: int = 0
    content: list["str | Element"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(item if isinstance(item, str) else item.text for item in self.content)

    def children(self, *tags: str) -> list["Element"]:
        elements = [item for item in self.content if isinstance(item, Element)]
        return [element for element in elements if element.tag in tags or not tags]

    def text_of(self, tag: str) -> str:
        return "".join(child.text for child in self.children(tag))

    def set(self, text: str, name: str, value: str) -> Edit:
        """Give it an attribute, whose value needs no escapes."""
        pattern = re.compile(rf"""\s{re.escape(name)}\s*=\s*("[^"]*"|'[^']*')""")
        if old := pattern.search(text, self.start, self.inside):
            return Edit(*old.span(1), f'"{value}"')
        place = self.start + len(text[self.start : self.inside].rstrip("/> \t\n"))
        return Edit(place, place, f' {name}="{value}"')


def escape(text: str) -> str:
    return _NOT_XML.sub("", text).translate(_ESCAPES)


def parse_xml(text: str, root: str, what: str) -> Element:
    data, parser = text.encode(), expat.ParserCreate("utf-8")
    opened, done = [Element("", {}, 0, 0)], [0, 0]

    def here() -> int:
        """The parser counts bytes."""
        index = parser.CurrentByteIndex
        done[:] = index, done[1] + len(data[done[0] : index].decode())
        return done[1]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(opened) == 1 and tag != root:
            raise Unsuited(f"it is not {what}: its root element is <{tag}>")
        check_nesting(len(opened), "", parser.CurrentLineNumber)
        match = _START_TAG.match(text, here())
        element = Element(tag, attributes, *(match.span() if match else (0, 0)))
        opened[-1].content.append(element)
        opened.append(element)

    def end(_: str) -> None:
        element = opened.pop()
        element.closing = element.end = element.inside
        if text[element.inside - 2] != "/":
            element.closing = here()
            element.end = text.index(">", element.closing) + 1

    def entity(name: str, _: bool) -> None:
        if not re.search(rf"<!ENTITY\s+{re.escape(name)}\s|<!DOCTYPE[^>]+\.(?:dtd|ent)", text):
            cause = f"the XML cannot be read: the entity &{name}; is not defined"
            raise InputError(cause, "Define it.", line=parser.CurrentLineNumber)
        after = here() + len(name) + 2
        opened[-1].content.append(Element(ENTITY, {}, here(), after, after, after))

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: opened[-1].content.append(text)
    parser.DefaultHandler, parser.SkippedEntityHandler = lambda _: None, entity
    parser.ExternalEntityRefHandler = lambda *_: 0
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        cause = f"the XML cannot be read: {expat.ErrorString(error.code)}"
        raise InputError(cause, "Mend it there.", line=error.lineno) from None
    return opened[0].children()[0]
