"""An XML file cut into units and the text between them, which together are the file exactly."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from domainmt.errors import InputError
from domainmt.formats import limits
from domainmt.formats.base import Source
from domainmt.formats.xml.characters import Block
from domainmt.formats.xml.edits import Fragment, Span
from domainmt.formats.xml.stream import Layout, blocks_of, check_unit_size, local, malformed

_START_TAG = re.compile(rb"""<[^"'>]*(?:(?:"[^"]*"|'[^']*')[^"'>]*)*>""")
_UNDEFINED_ENTITY = expat.errors.codes[expat.errors.XML_ERROR_UNDEFINED_ENTITY]


def read_fragments(source: Source, encoding: str, layout: Layout) -> Iterator[str | Fragment]:
    """A fragment for each unit and each container's start tag, and text for all else."""
    scanner = _Scanner(layout, source.name)
    try:
        for block in blocks_of(source, encoding):
            yield from scanner.feed(block)
        yield from scanner.feed(Block(b"", b"", []), final=True)
    except expat.ExpatError as error:
        raise malformed(error.code, error.lineno, source, encoding) from None


@dataclass
class _Scanner:
    """Expat's callbacks, which tell where in the file each tag lies."""

    layout: Layout
    file: str
    pending: bytes = b""  # read, and not yet given out
    offset: int = 0  # from the parser's count of bytes to a place in `pending`
    fed: int = 0  # bytes that the parser has had
    losses: deque[tuple[int, int]] = field(default_factory=deque)  # those still ahead of it
    ready: list[str | Fragment] = field(default_factory=list)
    parents: list[Element] = field(default_factory=list)  # the open containers
    opened: list[tuple[int, int]] = field(default_factory=list)  # each open start tag's place
    builder: TreeBuilder | None = None  # of the open unit
    spans: dict[Element, Span] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.parser = expat.ParserCreate("utf-8", "}")
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._text
        self.parser.SkippedEntityHandler = self.parser.ExternalEntityRefHandler = self._refuse

    def feed(self, block: Block, final: bool = False) -> list[str | Fragment]:
        """What this block completes. It keeps the characters that the parser is spared."""
        self.pending += block.raw
        self.losses += [(self.fed + place, size) for place, size in block.losses]
        self.fed += len(block.allowed)
        check_unit_size(len(self.pending), self.file, self.parser.CurrentLineNumber)
        self.parser.Parse(block.allowed, final)
        if final:
            self._pass(len(self.pending))
        ready, self.ready = self.ready, []
        return ready

    @property
    def _here(self) -> int:
        index = self.parser.CurrentByteIndex
        while self.losses and self.losses[0][0] <= index:
            self.offset -= self.losses.popleft()[1]
        return index - self.offset

    def _take(self, size: int) -> bytes:
        taken, self.pending = self.pending[:size], self.pending[size:]
        self.offset += size
        return taken

    def _pass(self, size: int) -> None:
        if size <= 0:
            return
        text = self._take(size).decode()
        if self.ready and isinstance(self.ready[-1], str):
            self.ready[-1] += text
        else:
            self.ready.append(text)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        line = self.parser.CurrentLineNumber
        limits.check_nesting(len(self.opened), self.file, line)
        tag, attributes = _qualified(name), {_qualified(k): v for k, v in attributes.items()}
        if not self.builder:
            self._pass(self._here)
        if not (start_tag := _START_TAG.match(self.pending, self._here)):
            remedy = "Expand them, for example with xmllint --noent."
            raise InputError("its entities hold markup", remedy, file=self.file, line=line)
        in_container = not self.builder and len(self.opened) == len(self.parents)
        self.opened.append(start_tag.span())
        if in_container and self.parents and local(tag) in self.layout.units:
            self.builder, self.spans = TreeBuilder(), {}
        if self.builder:
            self.builder.start(tag, attributes)
        elif in_container and (not self.parents or local(tag) in self.layout.containers):
            element, end = Element(tag, attributes), start_tag.end()
            self.layout.check_root((*self.parents, element)[0], self.file)
            spans = {element: Span(0, end, end, end)}
            self.ready.append(Fragment(element, tuple(self.parents), self._take(end), spans))
            self.parents.append(element)

    def _end(self, name: str) -> None:
        start, inside = self.opened.pop()
        if not self.builder:
            del self.parents[len(self.opened) :]
            return
        element = self.builder.end(_qualified(name))
        if self.pending.endswith(b"/>", start, inside):
            span = Span(start, inside, inside, inside)
        else:
            span = Span(start, inside, self._here, self.pending.index(b">", self._here) + 1)
        self.spans[element] = span
        if len(self.opened) == len(self.parents):
            data = self._take(span.end)
            self.ready.append(Fragment(element, tuple(self.parents), data, self.spans))
            self.builder = None

    def _text(self, text: str) -> None:
        if self.builder:
            self.builder.data(text)
        else:
            self._pass(self._here)

    def _refuse(self, *_: object) -> int:
        error = expat.ExpatError()
        error.code, error.lineno = _UNDEFINED_ENTITY, self.parser.CurrentLineNumber
        raise error


def _qualified(name: str) -> str:
    return "{" + name if "}" in name else name
