"""The units of an XML file, as a stream. Expat, the parser, opens no DTD or external entity."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby
from operator import attrgetter
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser
from xml.parsers import expat

from domainmt.errors import InputError
from domainmt.formats import limits
from domainmt.formats.base import Source
from domainmt.formats.encoding import encoding_of, read_blocks, read_utf8
from domainmt.formats.xml.characters import Block, allowed_blocks

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
DECLARATION = re.compile(r"""\A\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")

Parents = tuple[Element, ...]  # the containers of a unit, from the root down


@dataclass(frozen=True)
class Layout:
    """Where a format keeps its units, by element names without their namespace."""

    root: str
    containers: frozenset[str]
    units: frozenset[str]

    def check_root(self, root: Element, file: str) -> None:
        if (name := local(root.tag)) != self.root:
            cause = f"it is not {self.root.upper()}: its root element is <{name}>"
            raise InputError(cause, "Give it the ending of its real format.", file=file)


@lru_cache(maxsize=1024)
def local(tag: str) -> str:
    return tag.rpartition("}")[2]


def child(parent: Element, name: str) -> Element | None:
    """The first child of this name in the parent's own namespace."""
    return parent.find(parent.tag.removesuffix(local(parent.tag)) + name)


def blocks_of(source: Source, encoding: str) -> Iterator[Block]:
    blocks = read_utf8(source, encoding)
    head = next(blocks, b"")
    if b"\0" in head[:4]:  # without its NULs, UTF-16 would pass for UTF-8 and lose letters
        _check_bytes(source, encoding)
    return allowed_blocks(chain([head], blocks))


def _check_bytes(source: Source, encoding: str) -> None:
    deque(read_blocks(source, encoding), maxlen=0)


def read_units(source: Source, layout: Layout) -> Iterator[tuple[list[Element], Parents]]:
    """Runs of neighbouring units of one kind, with their containers."""
    # The parser builds a tree without calling Python, and whole units are cut from it after each
    # block. An element opened beforehand gives access to the root while it is still growing.
    # With iterparse, TMX is read a fifth slower by the standard library and half as fast by lxml.
    builder = TreeBuilder()
    document = builder.start("document", {})
    parser = XMLParser(target=builder, encoding="utf-8")
    encoding = encoding_of(source, DECLARATION)
    growing, size = None, 0
    try:
        for block in blocks_of(source, encoding):
            parser.feed(block.allowed)
            if len(document):
                layout.check_root(document[0], source.name)
                yield from _cut(document[0], (), layout, source.name, complete=False)
                unit = _growing_unit(document[0], layout, source.name)
                size = size + len(block.raw) if unit is not None and unit is growing else 0
                growing = unit
                check_unit_size(size, source.name)
        parser.close()
    except ParseError as error:
        raise malformed(error.code, error.position[0], source, encoding) from None
    layout.check_root(document[0], source.name)
    yield from _cut(document[0], (), layout, source.name, complete=True)


def _cut(
    container: Element, parents: Parents, layout: Layout, file: str, complete: bool
) -> Iterator[tuple[list[Element], Parents]]:
    parents = (*parents, container)
    limits.check_nesting(len(parents), file)
    finished = container[:] if complete else container[:-1]
    del container[: len(finished)]
    for tag, run in groupby(finished, attrgetter("tag")):
        if local(tag) in layout.units:
            yield list(run), parents
        elif local(tag) in layout.containers:
            for inner in run:
                yield from _cut(inner, parents, layout, file, complete=True)
    if len(container) and local(container[0].tag) in layout.containers:
        yield from _cut(container[0], parents, layout, file, complete=False)


def _growing_unit(element: Element, layout: Layout, file: str) -> Element | None:
    """The last unit begun. On the way down, this checks depth and drops what is in no unit."""
    unit, depth = None, 0
    while len(element):
        if unit is None:
            del element[:-1]
        element, depth = element[-1], depth + 1
        limits.check_nesting(depth, file)
        if unit is None and local(element.tag) in layout.units:
            unit = element
    return unit


def check_unit_size(size: int, file: str, line: int | None = None) -> None:
    if size > limits.MAX_LINE:
        cause = f"a unit is longer than the limit of {limits.MAX_LINE:,} bytes"
        raise InputError(cause, "Split it into sentences or paragraphs.", file=file, line=line)


def malformed(code: int, line: int, source: Source, encoding: str) -> InputError:
    reason = expat.ErrorString(code)
    remedy = "Mend it there, or export the file again."
    if reason in (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN):
        reason, remedy = "it is empty or cut short", "Get a whole copy."
    elif reason == expat.errors.XML_ERROR_UNDEFINED_ENTITY:
        remedy = "Write the character itself: DTDs and external entities are never read."
    elif reason == expat.errors.XML_ERROR_INVALID_TOKEN:
        _check_bytes(source, encoding)  # the parser says the same of a byte in another encoding
        reason = "a character is not allowed there"
        remedy = "Write & as &amp; and < as &lt;."
    return InputError(f"the XML cannot be read: {reason}", remedy, file=source.name, line=line)
