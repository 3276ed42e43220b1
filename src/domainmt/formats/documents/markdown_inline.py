"""The text of one Markdown block: its emphasis, links and code, and the escapes it needs."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token as Parsed

from domainmt.formats.documents.html import Page
from domainmt.formats.documents.passages import Kind, Token
from domainmt.formats.documents.phrasebook import written
from domainmt.formats.documents.templates import text_tokens

Rule = Callable[[StateInline, bool], bool]

# Of common dialects: a task's box, a callout's kind, attributes, and a wiki's links.
_EXTENSION = re.compile(r"\A\[(?:[ xX]|!\w+)\][-+]?(?=\s)|\{ ?[#.:][^{}\n]+\}|\[\[[^\[\]\n]+\]\]")
TITLE = re.compile(r"""\s(?:"(?:\\.|[^"\\])++"|'(?:\\.|[^'\\])++'|\([^()]++\))(?=\s*+\)?\s*+\Z)""")
_SPECIAL = re.compile(r"[\\`*_\[\]<~${#|]|&(?=#?\w+;)|!\Z")
_BLOCK_START = re.compile(r"\A(?:\d{1,9}(?=[.)](?:\s|\Z))|(?=[-+*#:]+(?:\s|\Z)|[>=]|!!!|\?\?\?))")
_KINDS: dict[str, Kind] = {"hardbreak": "line", "footnote_ref": "mark", "extension": "mark"}


def keep_spelling(parser: MarkdownIt) -> None:
    """Have the parser note how the source spells each token, which it otherwise forgets."""
    ruler = parser.inline.ruler
    ruler.before("link", "extension", _extension)
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        if name not in ("text", "emphasis", "strikethrough"):
            ruler.at(name, _noting(rule))


def _extension(state: StateInline, silent: bool) -> bool:
    match = _EXTENSION.match(state.src, state.pos, state.posMax)
    if not match or (match[0].startswith("[[") and state.src.startswith(("(", "["), match.end())):
        return False
    if not silent:
        state.push("wiki_link" if match[0].startswith("[[") else "extension", "", 0)
    state.pos = match.end()
    return True


def _noting(rule: Rule) -> Rule:
    def noting(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        before = state.pending if state.src[start] == "\n" else ""
        if not rule(state, silent):
            return False
        if len(state.tokens) > count and (token := state.tokens[-1]).type != "text":
            spelling = before[len(before.rstrip(" ")) :] + state.src[start : state.pos]
            token.meta = {"spelling": spelling}
            if token.type in ("link_close", "image") and token.markup != "autolink":
                label = start + (token.type == "image")
                end = state.md.helpers.parseLinkLabel(state, label, False)
                token.meta |= {"label": state.src[label + 1 : end], "tail": spelling[end - start :]}
        return True

    return noting


@dataclass(frozen=True)
class Inline:
    parser: MarkdownIt
    env: dict[str, Any]
    page: Page  # reads the HTML in it

    def parse(self, markup: str) -> list[Parsed]:
        return self.parser.inline.parse(markup, self.parser, self.env, [])

    def rewrite(self, markup: str, starts_line: bool = False) -> str:
        """With the fewest escapes under which it parses as the source does."""
        parsed, depth = self.parse(markup), self.page.depth
        source = list(self._tokens(parsed))
        self.page.close_to(depth)  # "List<String>" opens nothing
        tokens = self.page.book.translate(source)
        # What the source leaves bare or escapes may matter to a dialect that is unknown here.
        bare = {c: c for it in parsed if it.type == "text" for c in it.content}
        spelt = {it.content: it.markup for it in parsed if it.type == "text_special"} | bare
        starred = [_emphasis(it, it.markup and it.markup.replace("_", "*")) for it in tokens]
        tagged = [_emphasis(it, f"<{'/' * (it.kind == 'close')}{it.text}>") for it in tokens]
        for attempt, spellings in ((tokens, spelt), (starred, {}), (tagged, {})):
            result = "".join(_written(attempt, spellings, starts_line))
            for token in parsed:
                if token.meta.get("tail") in ("]", "][]"):
                    label = f"[{token.meta['label']}]"
                    result = result.replace(label * 2, label[:-1] + token.meta["tail"])
            if result == markup or _structure(self.parse(result)) == _structure(parsed):
                break
        return result

    def title(self, match: re.Match[str]) -> str:
        """Of a link, with the space before it and its quotes."""
        start, title, end = match[0][:2], match[0][2:-1], match[0][-1]
        tokens = text_tokens(title, lambda text: unescapeAll(text).replace("\n", " "))
        special = rf"[\\{start[1]}{end}]|&(?=#?\w+;)"
        new = written(
            self.page.book.translate(list(tokens)), lambda t: re.sub(special, r"\\\g<0>", t)
        )
        return start + new + end

    def _tokens(self, parsed: Sequence[Parsed]) -> Iterator[Token]:
        in_autolink = False
        for token in parsed:
            spelling = token.meta.get("spelling", token.markup or token.content)
            if token.markup == "autolink":
                in_autolink = token.nesting > 0
                yield from [] if in_autolink else [Token("word", spelling)]
            elif token.type == "html_inline":
                yield from self.page.tokens(spelling)
            elif in_autolink:
                continue
            elif not self.page.is_translating:
                label = "[" if token.type == "link_open" else spelling
                yield Token("word", token.meta["tail"] if token.type == "link_close" else label)
            else:
                yield from self._translatable(token, spelling)

    def _translatable(self, token: Parsed, spelling: str) -> Iterator[Token]:
        if token.type == "text":
            yield from text_tokens(token.content)
        elif token.type in ("text_special", "softbreak"):
            yield Token("text", spelling, token.content or " ")
        elif token.type == "link_open":
            yield Token("open", "[", "link", is_apart=True)
        elif token.type == "link_close":
            yield Token("close", self._tail(token), "link")
        elif token.type == "image":
            alt = self.rewrite(token.content)
            is_same = alt == token.content and token.meta["tail"] in ("]", "][]")
            yield Token("mark", spelling if is_same else f"![{alt}{self._tail(token)}")
        elif token.nesting:
            yield Token("open" if token.nesting > 0 else "close", spelling, token.tag)
        else:
            yield Token(_KINDS.get(token.type, "word"), spelling)

    def _tail(self, token: Parsed) -> str:
        """A link whose text is its key must now name that key."""
        tail: str = token.meta["tail"]
        if tail in ("]", "][]"):
            return f"][{token.meta['label']}]"
        return TITLE.sub(self.title, tail) if tail.startswith("](") else tail


def _emphasis(token: Token, markup: str) -> Token:
    """Stars fail where they lie between a letter and punctuation, and `_` inside any word."""
    is_emphasis = token.kind in ("open", "close") and token.markup[0] in "*_~"
    return replace(token, markup=markup) if is_emphasis else token


def _written(tokens: Sequence[Token], spellings: dict[str, str], at_start: bool) -> Iterator[str]:
    table = {ord(key): value for key, value in spellings.items() if len(key) == 1}
    for token in tokens:
        markup = token.markup
        if markup is None:
            markup = _SPECIAL.sub(lambda it: "\\" * (it[0] not in spellings) + it[0], token.text)
            markup = markup.translate(table)
            markup = _BLOCK_START.sub(r"\g<0>\\", markup) if at_start else markup
        yield markup
        at_start = markup.rstrip(" \t").endswith("\n") or (at_start and not markup.strip())


def _structure(parsed: Sequence[Parsed]) -> Counter[tuple[str, str]]:
    markup = (it for it in parsed if it.type not in ("text", "text_special", "softbreak"))
    return Counter((it.type, it.content if it.type == "code_inline" else "") for it in markup)
