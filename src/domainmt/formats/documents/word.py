"""Word's paragraphs: runs of text in various formats, among links, fields and pictures."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import groupby

from lxml import etree
from lxml.etree import _Element as Element

from domainmt.formats.documents.passages import Kind, Token
from domainmt.formats.documents.phrasebook import Phrasebook
from domainmt.formats.documents.templates import text_tokens
from domainmt.formats.xml.spacing import XML_SPACE
from domainmt.formats.xml.stream import local

_CONTAINERS = frozenset(
    {
        "hyperlink",
        "ins",
        "moveTo",
        "smartTag",
        "customXml",
        "sdt",
        "sdtContent",
        "fldSimple",
        "dir",
        "bdo",
    }
)
_NOISE = frozenset({"proofErr", "lastRenderedPageBreak"})  # Word makes these anew
_CHARACTERS = {"noBreakHyphen": "-", "softHyphen": ""}
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("tab", "ptab", "oMathPara"), "break"),
    **dict.fromkeys(("br", "cr"), "line"),
    **dict.fromkeys(("t", "sym", "oMath", "object", "ruby", "sdt", "fldSimple"), "word"),
}
_PROSE_FIELD = re.compile(r"(?i)\s*(?:HYPERLINK|TOC)\b")  # Word computes the others' text
_UNSEEN = frozenset({"lang", "noProof", "webHidden", "bCs", "iCs", "szCs"})
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class _InRun:
    """A run's child, or some of its text if there is no `element`."""

    run: Element
    element: Element | None = None
    look: str = ""  # of text


@dataclass
class Story:
    """The paragraphs of one part of a document, in order, since a field may span several."""

    book: Phrasebook
    kept_styles: Collection[str]
    fields: list[str] = field(default_factory=list)  # the instructions of those that are open

    def rewrite(self, paragraph: Element) -> bool:
        """Whether it has changed."""
        tokens = list(self._tokens(paragraph))
        if _value(paragraph.find("{*}pPr/{*}pStyle")) in self.kept_styles:
            return False
        sizes: Counter[str] = Counter()
        for token in tokens:
            sizes[_look(token)] += len(token.text) if token.kind == "text" else 0
        usual = max(filter(None, sizes), key=sizes.__getitem__, default="")
        translated = self.book.translate(list(_with_formats(tokens, usual)))
        if all(token.markup is not None for token in translated):
            return False
        plain = next(token.markup.run for token in tokens if _look(token) == usual)
        _rebuild(paragraph, translated, plain)
        return True

    def describe(self, picture: Element) -> bool:
        """Translate its alternative text, and say whether that has changed."""
        old = {name: text for name, text in picture.items() if name in ("descr", "title")}
        new = {name: _NOT_XML.sub("", self.book.text(text)) for name, text in old.items()}
        picture.attrib.update(new)
        return new != old

    def _tokens(self, parent: Element) -> Iterator[Token]:
        for element in parent.iterchildren(etree.Element):
            name = local(element.tag)
            if name == "r" and element.tag[:-1] == parent.tag.removesuffix(local(parent.tag)):
                yield from self._run(element)
            elif name in _CONTAINERS and _holds_prose(element):
                yield Token("open", element, name, is_apart=name == "hyperlink")
                yield from self._tokens(element)
                yield Token("close", element, name)
            elif name not in _NOISE and not name.endswith("Pr"):
                yield Token(_KINDS.get(name, "mark"), element)

    def _run(self, run: Element) -> Iterator[Token]:
        is_hidden = _value(run.find("{*}rPr/{*}vanish"), "on") in ("on", "1", "true")
        look = _look_of(run)
        is_kept = is_hidden or _value(run.find("{*}rPr/{*}rStyle")) in self.kept_styles
        for element in run.iterchildren(etree.Element):
            name, markup = local(element.tag), _InRun(run, element, look)
            is_text = name == "t" or name in _CHARACTERS
            if name == "instrText" and self.fields:
                self.fields[-1] += element.text or ""
            if name == "fldChar":
                yield self._field(markup, _value(element, name="fldCharType"))
            elif is_text and not is_kept and all(map(_PROSE_FIELD.match, self.fields)):
                if name in _CHARACTERS:
                    yield Token("text", markup, _CHARACTERS[name])
                for token in text_tokens(element.text or ""):
                    yield Token(
                        "text" if token.text else "word", _InRun(run, None, look), token.markup
                    )
            elif name not in (*_NOISE, "rPr"):
                is_page = name == "br" and _value(element, name="type") in ("page", "column")
                yield Token("break" if is_page else _KINDS.get(name, "mark"), markup)

    def _field(self, markup: _InRun, part: str | None) -> Token:
        if part == "begin":
            self.fields.append("")
            return Token("open", markup, "field")
        if part == "end":
            del self.fields[-1:]
            return Token("close", markup, "field")
        return Token("mark", markup)


def _value(element: Element | None, default: str | None = None, name: str = "val") -> str | None:
    """An attribute in the element's own namespace, which differs in Strict Open XML."""
    if element is None:
        return None
    value: str | None = element.get(element.tag.removesuffix(local(element.tag)) + name, default)
    return value


def _holds_prose(container: Element) -> bool:
    """A control that is bound to data or has a list of choices gets its text from there."""
    if local(container.tag) == "fldSimple":
        return bool(_PROSE_FIELD.match(_value(container, name="instr") or ""))
    kinds = {local(each.tag) for each in container.iterfind("{*}sdtPr/*")}
    return not kinds & {"dataBinding", "dropDownList", "date", "checkbox", "citation"}


def _look(token: Token) -> str:
    return token.markup.look if token.kind == "text" else ""


def _look_of(run: Element) -> str:
    """What a reader sees of its format. Word splits runs for many other reasons."""
    properties = (
        (local(each.tag), sorted(item for item in each.items() if local(item[0]) != "hint"))
        for each in run.iterfind("{*}rPr/*")
        if local(each.tag) not in _UNSEEN
    )
    return repr([each for each in properties if each != ("rFonts", [])])


def _with_formats(tokens: list[Token], usual: str) -> Iterator[Token]:
    """With a pair around each stretch that does not look as most of the paragraph does."""
    for look, group in groupby(tokens, _look):
        stretch = list(group)
        said = [at for at, token in enumerate(stretch) if token.text.strip()]
        if look in ("", usual) or not said:
            yield from stretch
            continue
        pair = Token("open", stretch[0].markup.run, "format")
        yield from (*stretch[: said[0]], pair, *stretch[said[0] : said[-1] + 1])
        yield from (replace(pair, kind="close"), *stretch[said[-1] + 1 :])


def _rebuild(paragraph: Element, tokens: list[Token], plain: Element) -> None:
    """Elements are moved and never copied, so a text box's paragraphs stay those of the tree."""
    parents, formats = [_emptied(paragraph)], [plain]
    run = model = None  # the run being filled, and that whose format it has
    for token in tokens:
        markup = _InRun(formats[-1]) if token.markup is None else token.markup
        if isinstance(markup, _InRun):
            if markup.run is not model or run is None:
                run, model = etree.SubElement(parents[-1], markup.run.tag), markup.run
                run.extend(map(deepcopy, model.iterfind("{*}rPr")))
            _add(run, markup.element, token.text)
            run = None if markup.element is not None else run  # a field's parts need a run each
        elif token.text == "format":
            formats = [*formats, markup] if token.kind == "open" else formats[:-1]
        elif token.kind == "close":
            parents, run = parents[:-1], None
        else:
            parents[-1].append(markup)
            parents, run = [*parents, _emptied(markup)] if token.kind == "open" else parents, None


def _emptied(element: Element) -> Element:
    element[:] = [each for each in element.iterchildren(etree.Element) if each.tag.endswith("Pr")]
    return element


def _add(run: Element, element: Element | None, text: str) -> None:
    if element is not None:
        run.append(element)
        return
    tag = f"{run.tag[:-1]}t"
    if not (len(run) and run[-1].tag == tag):
        etree.SubElement(run, tag, {XML_SPACE: "preserve"})
    run[-1].text = (run[-1].text or "") + _NOT_XML.sub("", text)
