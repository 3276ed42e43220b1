"""What in a text is markup, and whether a translation kept it.

Every repetition in the patterns is bounded or stops at the next opener, so scanning is linear.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import regex

# A character of a script that puts no spaces between words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"

_FIELD = r"(?:\d{1,4}|\*(?:\d{1,2}\$)?)"
_SIZE = rf"{_FIELD}?(?:\.{_FIELD}?)?"
_CONVERSION = r"(?:(?:hh|ll|[hlLqjzt])[diouxXeEfFgGaAcsn]|[A-Za-z@]|<PRI\w{2,12}>)"
_PRINTF = rf"""
    %% | %\((?:[^()%\n]|\([^()%\n]{{0,80}}\)){{0,80}}\)(?:[-+\#0]{{0,5}}{_SIZE}{_CONVERSION})?
  | %<\w{{1,80}}>[-+\#0]{{0,5}}{_SIZE}[a-z]            # Ruby
  | %L\d{{1,2}}                                        # Qt, localised
  | %[A-Z][A-Z_\d]{{2,80}}(?:%(?![\w(]))? | %[a-z_]{{3,80}}%(?![\w(%])
  | (?!(?<=\d\s?)%[-']?(?![sd])\p{{L}})                # 50%off, 100%-ig
    %(?:\d{{1,2}}\$)?[-+\#0']{{0,5}}{_SIZE}{_CONVERSION}
  | (?<!\d\s?)%\ {_SIZE}[dif](?![\w'’])                # the space flag, but not "50% of"
  | %\d{{1,2}}                                         # Qt
"""
ICU_HEAD = r"\{\s*[\w.]{1,80}\s*,\s*(?:plural|selectordinal|select)\s*,"
_BRACED = r"\{[^{}]*+\}"
for _ in range(7):  # up to four ICU messages within each other
    _BRACED = rf"\{{(?:[^{{}}]++|{_BRACED})*+\}}"
_BRACES = rf"""
    (?={ICU_HEAD}){_BRACED}
  | [$%\#]?\{{(?:[^{{}}\n]++|\{{(?:[^{{}}\n]++|\{{[^{{}}\n]*+\}})*+\}})*+\}}
"""
_PLACEHOLDER = rf"{_BRACES} | {_PRINTF} | (?<![\w$])\$(?:[A-Za-z_]\w*+|\(\w++\))"
_ENTITY = r"&(?:[A-Za-z][A-Za-z\d]{1,31}|\#\d{1,7}|\#[xX][\da-fA-F]{1,6});"
_TAG = r"""
    </?(?:[A-Za-z][\w:.-]*+|\d{1,3})\s*+/?>
  | <[A-Za-z][\w:.-]*+\s(?=[^<>]*?[=%{]|(?<=<(?:input|option|button|details|video|audio)\s))
    (?:=\s*+"[^"<]*+"|=\s*+'[^'<]*+'|[^<>])*+>
  | <[!?][^<>]*+>
"""
# Closing punctuation belongs to the sentence. So does Chinese or Korean that follows unspaced.
_URL_PART = rf"""(?!\{{/)(?:{_PLACEHOLDER} | {_ENTITY} | \([^\s()<>]*+\) | \[[^\s\[\]<>]*+\]
  | (?!{UNSPACED}|\p{{Hangul}})[\w/=&%\#@+~$-])"""
_HOST = r"[\p{Latin}\d-]{1,63}+"
_ADDRESS = rf"""
    (?<![A-Za-z\d])(?:[A-Za-z][A-Za-z\d+]{{1,15}}://|www\.|mailto:)(?:[.,;:!?'*|]*+{_URL_PART})++
  | (?:(?<![\p{{Latin}}\d_])[\p{{Latin}}\d_][\p{{Latin}}\d_.+-]{{0,63}}+)?@{_HOST}(?:\.{_HOST})++
"""
_LINK_END = r"\]\((?:[^\s()\[\]]|\([^\s()]*+\))++\)"
_MARKUP = regex.compile(
    rf"""
    (?P<address>{_ADDRESS} | <(?:{_ADDRESS})>)
  | (?P<tag>{_TAG} | \{{/\w++\}} | !?\[(?=[^\[\]\n]++{_LINK_END}) | {_LINK_END})
  | (?P<placeholder>{_PLACEHOLDER} | [{{}}])
  | (?P<code>{_ENTITY} | (?<![\w`])`[^`\n]{{1,200}}`(?![\w`])
      | \b[A-Z]:(?:\\[\w.$~-]*[\w$~])++ | \\[nrt])
    """,
    regex.VERBOSE,
)
_UNNUMBERED = regex.compile(
    rf"%%(*SKIP)(*FAIL)|%[-+#0' ]{{0,5}}{_SIZE}[A-Za-z@<]|\{{(?:[!:][^{{}}]*+)?\}}|^[{{}}]$"
)
# `%(link_start)s` and `%(link_end)s` stand for tags, so they must not change places.
_STANDS_FOR_TAG = regex.compile(
    r"(?i)(?<![a-z])(?:start|begin|open|end|close)(?![a-z])|^\{%|^\{\{[#/^]"
)
_TAG_NAME = regex.compile(r"<(/?)([\w:.-]++)|\{(/?)(\w++)\}$")
_BLANK = regex.compile(r"\s*+")
_VOID = frozenset({"br", "hr", "img", "input", "link", "meta", "wbr"})


class Span(NamedTuple):
    """A stretch of text that the model must not see."""

    start: int
    end: int
    kind: str
    text: str  # what stands for it in the translation


def find_markup(text: str) -> list[Span]:
    """Spans of kind address, open, close, placeholder and code, in order."""
    found = list(_MARKUP.finditer(text))
    closed = {match[0].replace("/", "") for match in found if match[0].startswith("{/")}
    return [Span(match.start(), match.end(), _kind(match, closed), match[0]) for match in found]


def _kind(match: regex.Match[str], closed: set[str]) -> str:
    text = match[0]
    if text in closed:
        return "open"
    if match.lastgroup != "tag":
        return str(match.lastgroup)
    if text.startswith(("</", "{/", "]")):
        return "close"
    if text.startswith(("<!", "<?")) or text.endswith("/>") or tag_name(text) in _VOID:
        return "placeholder"
    return "open"


def tag_name(text: str) -> str:
    """The name that an opening and a closing tag share. It is empty for a Markdown link."""
    match = _TAG_NAME.match(text)
    return (match[2] or match[4]).lower() if match else ""


def is_unnumbered(markup: str) -> bool:
    """Whether it takes its value by position, as `%s`, `{}` and `<a href="%s">` do."""
    return bool(_UNNUMBERED.search(markup))


@dataclass(frozen=True)
class _Shape:
    """All that a text and its translation must have in common."""

    pieces: Counter[str]
    in_order: list[str]
    unpaired: list[str]  # the tags that remain when well-nested pairs are taken out
    empty_pairs: int


def is_format(text: str) -> bool:
    """Whether it has a printf directive, so that any further percent sign would be an error."""
    return "%" in text and any("%" in s.text and s.kind != "address" for s in find_markup(text))


def keeps_markup(source: str, translation: str) -> bool:
    """Whether the translation has the source's markup and no other, in an order that works."""
    return _shape(source) == _shape(translation)


def _shape(text: str) -> _Shape:
    spans = find_markup(text)
    unpaired: list[Span] = []
    empty_pairs = 0
    for span in spans:
        last = unpaired[-1] if unpaired else None
        if span.kind == "close" and last and _pair_up(last, span):
            unpaired.pop()
            empty_pairs += bool(_BLANK.fullmatch(text, last.end, span.start))
        elif span.kind in ("open", "close"):
            unpaired.append(span)
    in_order = [
        span.text
        for span in spans
        if is_unnumbered(span.text)
        or (span.kind == "placeholder" and _STANDS_FOR_TAG.search(span.text))
    ]
    pieces = Counter(span.text for span in spans)
    return _Shape(pieces, in_order, [span.text for span in unpaired], empty_pairs)


def _pair_up(first: Span, second: Span) -> bool:
    return first.kind == "open" and tag_name(first.text) == tag_name(second.text)


def gaps(text: str, spans: list[Span]) -> list[tuple[int, int]]:
    """Where the stretches before, between and after the spans start and end."""
    starts = [0, *(span.end for span in spans)]
    return list(zip(starts, [*(span.start for span in spans), len(text)], strict=True))
