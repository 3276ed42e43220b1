"""Which of a source's code-like words, names and symbols its translator copied."""

from collections import defaultdict
from collections.abc import Iterator

from domainmt.text.markup import Span, blank_out
from domainmt.text.unknown import is_latin


def with_copies(
    src_spans: list[Span], markup: list[Span], tgt: str, tgt_spans: list[Span]
) -> tuple[list[Span], list[Span]]:
    """The spans of both sides of a training pair, given the source's `markup` and the target's.

    The target gains a span for each copy, and the source loses those that were not copied, if the
    model can read them. The target's other code-like words are the model's to write.
    """
    fixed = set(markup)
    loose: defaultdict[str, list[Span]] = defaultdict(list)
    for span in src_spans:
        if span not in fixed and span.kind != "code":
            loose[span.text].append(span)
    rest = _without(tgt, tgt_spans)
    copies: list[Span] = []
    as_prose: set[Span] = set()
    for text in sorted(loose, key=len, reverse=True):
        spans = loose[text]
        starts = list(_starts(text, rest, whole=spans[0].kind == "literal"))
        if len(starts) == len(spans):
            found = [
                span._replace(start=start, end=start + len(text))
                for span, start in zip(spans, starts, strict=True)
            ]
            rest = _without(rest, found)
            copies += found
        else:
            as_prose.update(filter(_is_readable, spans))
    return [span for span in src_spans if span not in as_prose], sorted([*tgt_spans, *copies])


def _without(text: str, spans: list[Span]) -> str:
    return blank_out(text, spans, lambda _: "\n")


def _starts(wanted: str, text: str, whole: bool) -> Iterator[int]:
    """Code must be a whole word. A name may take an ending."""
    end = 0
    while (start := text.find(wanted, end)) >= 0:
        end = start + len(wanted)
        if not (whole and (_is_inside_word(text, start) or _is_inside_word(text, end))):
            yield start


def _is_inside_word(text: str, place: int) -> bool:
    around = text[place - 1 : place + 1]
    return len(around) == 2 and around.isascii() and around.isalnum()


def _is_readable(span: Span) -> bool:
    return is_latin(span.text) if span.kind == "foreign" else span.kind != "symbol"
