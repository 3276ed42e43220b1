"""What in a text is markup, and whether a translation kept it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from domainmt.text.notations import MARKUP, SIGN_OF_MARKUP, UNNUMBERED
from domainmt.text.notations import UNSPACED as UNSPACED

# `%(link_start)s` and `%(link_end)s` stand for tags, so they must not change places.
_STANDS_FOR_TAG = regex.compile(
    r"(?i)(?<![a-z])(?:start|begin|open|end|close)(?![a-z])|^\{%|^\{\{[#/^]"
)
_TAG_NAME = regex.compile(r"[<{\[]/?([\w:.^-]++)")
_CLOSING = regex.compile(r"[<{\[]/|[\] ]|<[^>]{1,4}\}$")
_BLANK = regex.compile(r"\s*+")
_VOID = frozenset({"br", "hr", "img", "input", "link", "meta", "wbr"})


class Span(NamedTuple):
    """A stretch of text that the model must not see."""

    start: int
    end: int
    kind: str
    text: str  # what stands for it in the translation


def span_of(match: regex.Match[str], kind: str, group: int = 0) -> Span:
    return Span(match.start(group), match.end(group), kind, match[group])


def find_markup(text: str) -> list[Span]:
    """Spans of kind address, separator, open, close, placeholder and code, in order."""
    found = list(MARKUP.finditer(text)) if SIGN_OF_MARKUP.search(text) else []
    closed = {match[0].replace("/", "") for match in found if match[0].startswith("{/")}
    return [span_of(match, _kind(match, closed)) for match in found]


def _kind(match: regex.Match[str], closed: set[str]) -> str:
    text = match[0]
    if text in closed:
        return "open"
    if match.lastgroup != "tag":
        return str(match.lastgroup)
    if _CLOSING.match(text):
        return "close"
    if text.startswith(("<!", "<?")) or text.endswith("/>") or tag_name(text) in _VOID:
        return "placeholder"
    return "open"


def tag_name(text: str) -> str:
    """The name that an opening and a closing tag share. It is empty for a link."""
    match = _TAG_NAME.match(text)
    return match[1].lower() if match else ""


def is_unnumbered(markup: str) -> bool:
    """Whether it takes its value by position, as `%s`, `{}` and `<a href="%s">` do."""
    return bool(UNNUMBERED.search(markup))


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
        or span.kind == "separator"
        or (span.kind == "placeholder" and _STANDS_FOR_TAG.search(span.text))
    ]
    pieces = Counter(span.text for span in spans)
    return _Shape(pieces, in_order, [span.text for span in unpaired], empty_pairs)


def _pair_up(first: Span, second: Span) -> bool:
    return first.kind == "open" and tag_name(first.text) == tag_name(second.text)


def gaps(text: str, spans: Sequence[Span]) -> list[tuple[int, int]]:
    """Where the stretches before, between and after the spans start and end."""
    starts = [0, *(span.end for span in spans)]
    return list(zip(starts, [*(span.start for span in spans), len(text)], strict=True))


def blank_out(text: str, spans: Sequence[Span], blank: Callable[[Span], str]) -> str:
    """The text with each character of a span replaced by `blank(span)`, so that places stay."""
    parts, done = [], 0
    for span in spans:
        parts += [text[done : span.start], blank(span) * (span.end - span.start)]
        done = span.end
    return "".join(parts) + text[done:]
