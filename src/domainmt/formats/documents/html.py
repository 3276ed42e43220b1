"""HTML and XML, in which every byte but those of the text stays.

The standard library's tokenizer says where each tag lies. A tree would be written back changed:
with tags added and closed, and attributes and entities spelt anew.
"""

import html
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from html.parser import HTMLParser
from itertools import accumulate, pairwise

from domainmt.formats.documents.passages import Kind, Token
from domainmt.formats.documents.phrasebook import Phrasebook, written
from domainmt.formats.documents.templates import text_tokens

_BLOCKS = frozenset(
    """address article aside audio base blockquote body button caption center col colgroup datalist
    dd details dialog div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5
    h6 head header hgroup hr html iframe legend li link main menu meta nav noframes noscript ol
    optgroup option p pre script section select style summary table tbody td template textarea tfoot
    th thead title tr ul video""".split()  # noqa: SIM905
)
_STYLES = frozenset("b big cite em font i mark q s small span strong sub sup u".split())  # noqa: SIM905
_VOID = frozenset(
    "area base br col embed frame hr img input link meta param source track wbr".split()  # noqa: SIM905
)
_CODE = frozenset("code kbd math pre rt samp script style svg textarea tt var".split())  # noqa: SIM905
# Elements that need no end tag, with those that they end.
_ENDS = {name: {name} for name in ("li", "option")} | {"tr": {"td", "th", "tr"}}
_ENDS |= dict.fromkeys(("dd", "dt"), {"dd", "dt"}) | dict.fromkeys(("td", "th"), {"td", "th"})  # noqa: RUF024
_SHOWN = frozenset({"alt", "title", "placeholder", "label", "aria-label", "aria-description"})
_DESCRIPTION = re.compile(r"(?i)(?:og:|twitter:)?(?:title|description)|keywords")
_ATTRIBUTE = re.compile(r"""(?<![^\s"'])([^\s"'=]++)(\s*+=\s*+)("[^"]*+"|'[^']*+'|[^\s>]++)""")
_OPENER = re.compile(r"\{(?=[{%#])")  # of a template's code
_OWN_ENTITY = re.compile(r"(&(?!(?:amp|lt|gt|quot|apos);)[A-Za-z][\w.-]*;)")


@dataclass(frozen=True)
class Dialect:
    """Elements' names are in lower case."""

    is_xml: bool = False
    ignored: Collection[str] = ()  # their content stays
    splitting: Collection[str] = ()  # they end a sentence
    joining: Collection[str] = ()  # they never do
    keeps_lines: bool = False  # a line break is meant, unless the next line is indented
    language: str | None = None  # for the `lang` of <html> and <body>


class Page(HTMLParser):
    """Reads one page, which may come in parts, as the HTML in Markdown does."""

    def __init__(self, book: Phrasebook, dialect: Dialect = Dialect()) -> None:
        super().__init__()
        self.book, self.dialect = book, dialect
        self.unread = ""  # the end of the last part, from a tag or comment that is never closed
        self._open: list[tuple[str, bool]] = []  # each with whether its text is translated
        self._counts: Counter[str] = Counter()
        self._found: list[tuple[tuple[int, int], str, str, dict[str, str]]] = []

    @property
    def depth(self) -> int:
        return len(self._open)

    @property
    def is_translating(self) -> bool:
        return not self._open or self._open[-1][1]

    def rewrite(self, markup: str) -> str:
        return written(self.book.translate(self.tokens(markup)), self._escape)

    def tokens(self, markup: str) -> list[Token]:
        self.reset()
        self._found = [((1, 0), "text", "", {})]
        self.feed(markup + "\n")  # or it would wait for the rest of "AT&T"
        self._note("end of input")
        starts = [0, *accumulate(len(line) + 1 for line in markup.split("\n"))]
        places = [starts[line - 1] + column for (line, column), *_ in self._found]
        tokens: list[Token] = []
        for (start, end), (_, event, name, attrs) in zip(pairwise(places), self._found):  # noqa: B905
            if event == "text":
                tokens += self._text(markup[start:end])
            elif event == "other":
                tokens.append(Token("mark", markup[start:end]))
            elif event == "start":
                tokens.append(self._start(markup[start:end], name, attrs))
            else:
                if tokens and tokens[-1].kind == "open" and name not in (*_STYLES, "a"):
                    tokens.append(Token("word", ""))  # an empty element is a placeholder
                tokens.append(Token(self._kind(name, "close"), markup[start:end], name))
                while self._counts[name] and self._pop() != name:
                    pass
        self.unread = markup[places[-1] :]
        return [*tokens, Token("break", self.unread)] if self.unread else tokens

    def close_to(self, depth: int) -> None:
        while self.depth > depth:
            self._pop()

    def _pop(self) -> str:
        name, _ = self._open.pop()
        self._counts[name] -= 1
        return name

    def _text(self, markup: str) -> Iterator[Token]:
        if markup and not self.is_translating:
            yield Token("word", markup)
            return
        for number, part in enumerate(
            _OWN_ENTITY.split(markup) if self.dialect.is_xml else [markup]
        ):
            yield from [Token("word", part)] if number % 2 else text_tokens(part, self._read)

    def _read(self, markup: str) -> str:
        def fold(space: re.Match[str]) -> str:
            is_meant = self.dialect.keeps_lines and not re.search(r"\n[ \t]", space[0])
            return space[0] if is_meant else " "

        return html.unescape(re.sub(r"(?a)\s+", fold, markup))

    def _escape(self, text: str) -> str:
        markup = _OPENER.sub("&#123;", html.escape(text, quote=False))
        return markup if self.dialect.is_xml else markup.replace("\xa0", "&nbsp;")

    def _kind(self, name: str, inline: Kind) -> Kind:
        dialect = self.dialect
        is_block = name in _BLOCKS and not dialect.is_xml and name not in dialect.joining
        return "break" if is_block or name in dialect.splitting else inline

    def _start(self, markup: str, name: str, attrs: dict[str, str]) -> Token:
        is_html = not self.dialect.is_xml
        ended = {*_ENDS.get(name, ()), "p"} if is_html and name in _BLOCKS else ()
        while self._open and self._open[-1][0] in ended:
            self._pop()
        stated = attrs.get("translate", attrs.get("its:translate", "inherit")).lower()
        is_on = self.is_translating if stated not in ("", "yes", "no") else stated != "no"
        if "notranslate" in attrs.get("class", "").split() or name in self.dialect.ignored:
            is_on = False
        if is_html and is_on:
            markup = _ATTRIBUTE.sub(lambda match: self._attribute(match, name, attrs), markup)
        if markup.endswith("/>") or (is_html and name in _VOID):
            kind: Kind = "line" if name == "br" else "mark" if is_html and name in _VOID else "word"
            return Token(self._kind(name, kind), markup)
        # An option with no value sends its text to the server.
        is_code = name in _CODE or (name == "option" and "value" not in attrs)
        self._open.append((name, is_on and not (is_html and is_code)))
        self._counts[name] += 1
        is_apart = name not in self.dialect.joining and name not in _STYLES
        return Token(self._kind(name, "open"), markup, name, is_apart)

    def _attribute(self, match: re.Match[str], element: str, attrs: dict[str, str]) -> str:
        name, quote = match[1].lower(), match[3][0] if match[3][0] in "\"'" else ""
        value = match[3].strip(quote)
        if element in ("html", "body") and name in ("lang", "xml:lang") and "\ufdd0" not in value:
            new = self.dialect.language or value
        elif name in _shown(element, attrs):
            tokens = self.book.translate(list(text_tokens(value, self._read)))
            mark = quote or '"'
            new = written(tokens, lambda text: self._escape(text).replace(mark, f"&#{ord(mark)};"))
        else:
            return match[0]
        quote = quote or '"'
        return match[0] if new == value else f"{match[1]}{match[2]}{quote}{new}{quote}"

    def _note(
        self, event: str, name: str = "", attrs: Sequence[tuple[str, str | None]] = ()
    ) -> None:
        if event != "text" or self._found[-1][1] != "text":
            self._found.append((self.getpos(), event, name, {k: v or "" for k, v in attrs}))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._note("start", tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self._note("end", tag)

    def handle_data(self, data: str) -> None:
        self._note("text")

    def handle_comment(self, data: str) -> None:
        self._note("other")

    handle_startendtag = handle_starttag
    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """The library's own raises an error on `<![` and an unknown word."""
        is_data = self.rawdata.startswith("<![CDATA[", i)
        return super().parse_marked_section(i) if is_data else self.parse_bogus_comment(i)


def _shown(element: str, attrs: dict[str, str]) -> Collection[str]:
    """The attributes that people read."""
    if element == "meta":
        is_prose = _DESCRIPTION.fullmatch(attrs.get("name") or attrs.get("property", ""))
        return ["content"] if is_prose else []
    if attrs.get("type") in ("button", "reset", "submit") and "name" not in attrs:
        return {*_SHOWN, "value"} if element == "input" else _SHOWN
    return () if element in ("link", "style") else _SHOWN
