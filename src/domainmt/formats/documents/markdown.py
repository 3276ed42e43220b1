"""Markdown: CommonMark with GitHub's extensions and those of the common site generators.

The parser says on which lines each block's text lies, and only that text is replaced.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token as Parsed
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.anchors.index import slugify, unique_slug
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from domainmt.formats.documents.front_matter import rewrite_front_matter
from domainmt.formats.documents.html import Page
from domainmt.formats.documents.markdown_inline import TITLE, Inline, keep_spelling
from domainmt.formats.documents.phrasebook import Phrasebook
from domainmt.formats.documents.templates import with_templates_hidden

# Lines that instruct a site generator, though CommonMark takes them for prose.
_DIRECTIVE = re.compile(
    r"""(?::::|///|--8<--|\*\[.+\]:|import\ .*["'];?\s*$|export\ (?:const|default)\ ).*
      | (?:\[!\w+\]|\[\[?_?TOC_?\]\]?|\([\w:.-]+\)=|\{:.*\}|\ufdd0\d+\ufdd2)\s*""",
    re.VERBOSE,
)
_OPTION = re.compile(r":[\w-]+:(?: .*)?")
_TAB = re.compile(r'(?m)^([ \t]*)===[+!]* (?=")')  # MkDocs indents its content, as a note's
_REFERENCE = re.compile(r"\]\[([^\[\]]+)\]")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"inline_definitions": True})
    parser.enable(["table", "strikethrough"]).use(admon_plugin).use(deflist_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.block.ruler.before("reference", "directive", _directive, {"alt": ["paragraph"]})
    parser.core.ruler.enableOnly(["normalize", "block"])
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # nothing is rendered
    keep_spelling(parser)
    return parser


def _directive(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    def line(number: int) -> str:
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]

    if not _DIRECTIVE.fullmatch(line(start)):
        return False
    if not silent:
        state.line = start + 1
        while state.line < end and _OPTION.fullmatch(line(state.line)):
            state.line += 1
    return True


def rewrite_markdown(text: str, book: Phrasebook) -> str:
    head, body = rewrite_front_matter(text, book)
    return head + with_templates_hidden(body, lambda markup: _rewrite(markup, book))


def _rewrite(text: str, book: Phrasebook) -> str:
    # A reference may be defined elsewhere: in an included file, or by an API's index.
    references = {
        normalizeReference(key): {"href": "", "title": ""} for key in _REFERENCE.findall(text)
    }
    env: dict[str, Any] = {"references": references}
    blocks = _parser().parse(_TAB.sub(r"\1!!! tab ", text), env)
    inline, lines = Inline(_parser(), env, Page(book)), _LINE.findall(text)
    slugs: set[str] = set()
    cell = 0  # where in its row the next one is sought
    for before, block in pairwise([Parsed("start", "", 0), *blocks]):
        cell = 0 if block.type == "tr_open" else cell
        old, first = block.content.strip(" \t\n"), (block.map or [0])[0]
        if block.type == "html_block":
            _replace(lines, first, old, inline.page.rewrite(old))
        elif block.type == "definition" and block.map and inline.page.is_translating:
            if block.meta["title"] and block.meta["url"] not in ("#", ""):  # or it is a comment
                lines[block.map[1] - 1] = TITLE.sub(inline.title, lines[block.map[1] - 1])
        elif block.type != "inline":
            continue
        elif before.type in ("th_open", "td_open"):
            old, new = (it.replace("|", "\\|") for it in (old, inline.rewrite(old)))
            start = lines[first].index(old, cell)
            lines[first] = lines[first][:start] + new + lines[first][start + len(old) :]
            cell = start + len(new)
        elif before.type != "admonition_title_open" or f'"{old}"' in lines[first]:
            new = inline.rewrite(old, starts_line=before.markup[:1] in ("", "-", "="))
            if before.type == "heading_open" and "{#" not in old.replace(" ", "").replace(":", ""):
                new += _anchor(inline.parse(old), inline.parse(new), slugs, before.tag, text)
            _replace(lines, first, old, new)
    return "".join(lines)


def _replace(lines: list[str], first: int, old: str, new: str) -> None:
    """Put `new` where `old` is. Further lines start as the old ones did, as with `> `."""
    if new == old:
        return
    parts = old.split("\n")
    own = lines[first : first + len(parts)]
    starts = list(_starts(own, parts))
    prefix = max(
        (line[:start] for line, start in zip(own[1:], starts[1:], strict=True)), key=len, default=""
    )
    newline = own[0][len(own[0].rstrip("\r\n")) :]
    rest = own[-1][own[-1].rindex(parts[-1].strip()) + len(parts[-1].strip()) :]
    joined = own[0][: starts[0]] + new.replace("\n", newline + prefix) + rest
    lines[first : first + len(parts)] = [joined, *[""] * (len(parts) - 1)]


def _starts(lines: Sequence[str], parts: Sequence[str]) -> Iterator[int]:
    for line, part in zip(lines, parts, strict=True):
        bare = part.lstrip(" \t")  # the parser may have expanded a tab
        yield max(0, line.rstrip("\r\n").rindex(bare) - len(part) + len(bare))


def _anchor(old: list[Parsed], new: list[Parsed], taken: set[str], tag: str, text: str) -> str:
    """A heading's address is made from its text, so links need the old one to stay."""
    shown = ("text", "text_special", "code_inline")
    was, now = (slugify("".join(t.content for t in it if t.type in shown)) for it in (old, new))
    is_title = tag == "h1" and not taken
    slug = unique_slug(was, taken)
    is_needed = was and was != now and (not is_title or f"#{slug})" in text)
    return f'<a id="{slug}"></a>' if is_needed else ""
