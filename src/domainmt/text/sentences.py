"""A text cut into sentences that fit the model, and their translations joined again.

The rules are our own, since sentencex cut 4.5% of 1,374 pairs of news sentences wrongly, and these
1.6%. It also leaves a quotation of several sentences whole.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from domainmt.text.markup import Span, blank_out
from domainmt.text.notations import GRAPHEME, UNSPACED

_BREAK = r"\t\n\v\f\r\x1c-\x1f\x85\u2028\u2029"
_SPACE = regex.compile(r"[\s\x1c-\x1f]++")
_LAYOUT = regex.compile(rf"[{_BREAK}]|   ")  # three spaces part columns, as in a program's help
_NEWLINE = regex.compile(r"\r?\n")
_WRAPPED_AT = 30  # characters. A shorter line was ended on purpose, as in a list or a title.

# In the outline of a text, these stand for each character of a protected span.
_OPEN, _CLOSE, _OTHER, _LINE = "\ue000", "\ue001", "\ue002", "\ue003"
_LINE_TAG = regex.compile(r"(?i)<br\b")
_BLOCK_TAG = regex.compile(r"(?i)</?(?:p|div|h[1-6]|[uod]l|li|d[dt]|table|t[rdh]|blockquote)[\s>]")
_LETTER = regex.compile(r"\p{L}")
_END = regex.compile(
    rf"""
    (?<![.!?…])(?P<stop>[.!?…]++)[\p{{Pf}}\p{{Pi}}"')\]{_CLOSE}]*+
    (?: (?={_LINE}){_LINE}++{_CLOSE}*+\s*+ | \s++ )
    (?=[\p{{Pi}}\p{{Pf}}\p{{Ps}}"'¿¡{_OPEN}]*+(?:[-–—]\ ?)?(?P<next>[\p{{L}}\d{_OTHER}]))
  | [。！？｡।॥؟۔။።։។]++[\p{{Pf}}\p{{Pe}}{_CLOSE}{_LINE}]*+(?<![」』](?=[とっ]))\s*+
  | (?<={UNSPACED})[!?]++(?={UNSPACED})
  | (?P<thai>(?<=\p{{Thai}})(?<![ๆฯ])\ ++(?=\p{{Thai}})(?![ๆฯ]))
    """,
    regex.VERBOSE,
)
_THAI_SENTENCE = 40  # characters. Thai ends clauses and list items with a space too.
_LAST_WORD = regex.compile(r"(?r)[\p{L}\d.]{0,20}$")
_ABBREVIATIONS = {
    "": "approx ca cf co corp dr etc fig figs inc jr ltd max min mr mrs ms prof resp sr st vol vs",
    "en": "al apr aug ave capt col dec dept est excl feb gen gov incl jan lt mt nov oct pp rep rev "
    "sen sept sgt",
    "de": "abb abs anm bspw bzgl bzw evtl fr ggf hr inkl mio mrd nr sog str tel usw vgl zzgl",
    "es": "aprox av dra núm pág sra srta ud uds",
    "fr": "av env mlle mm mme ste",
    "it": "avv dott ecc ing pag sig",
    "nl": "bijv blz dhr mevr nr",
    "pt": "av dra pág sra",
    "ru": "гг др им проф рис см стр ул",
}
_BEFORE_NUMBER = frozenset({"no", "nos", "art", "sec", "ch", "ver", "ref", "tab", "mar"})
_ORDINAL_WITH_STOP = frozenset({"cs", "da", "de", "et", "fi", "hr", "hu", "nb", "no", "pl", "tr"})
_NO_SPACE_BETWEEN_SENTENCES = frozenset({"zh", "zho", "cmn", "yue", "ja", "jpn"})
# Where to cut a sentence that is too long, best first.
_CLAUSE = regex.compile(r"[.!?;:]\s|[；：]")
_PHRASE = regex.compile(r",\s|[，、]|\s[–—]\s")
_WORD = regex.compile(r"\s")
_CHARACTER = regex.compile(GRAPHEME)
_WRAP_PLACE = regex.compile(rf"\ ++|(?<={UNSPACED}|[，、])(?=\p{{L}})(?={UNSPACED})")
_NEAR = 20  # places on each side of a line break's own that are tried for it
_WIDE = regex.compile(rf"{UNSPACED}|[\u3000-\u303f\uff00-\uff60]")


def split_sentences(text: str, language: str, protected: Sequence[Span]) -> list[str]:
    """Space and sentences by turns, starting and ending with space. Joined, they are the text.

    No cut falls inside a protected span. A sentence that was wrapped keeps its line breaks.
    """
    outline = _outline(text, protected)
    cuts = {0, len(text), *_layout_breaks(outline), *_sentence_ends(outline, _base(language))}
    return _cut(text, outline, sorted(cuts))


def halve(sentence: str, protected: Sequence[Span], in_word: bool = True) -> list[str] | None:
    """Like `split_sentences`, at the best place near the middle. None if there is no place."""
    outline = _outline(sentence, protected)
    size = len(outline)
    inside = {place for span in protected for place in range(span.start + 1, span.end)}
    attempts = [(_CLAUSE, size // 5), (_PHRASE, size // 5), (_WORD, 0)]
    for pattern, margin in [*attempts, (_CHARACTER, 0)] if in_word else attempts:
        places = (match.end() for match in pattern.finditer(outline, margin, size - margin))
        if free := [place for place in places if 0 < place < size and place not in inside]:
            middle = min(free, key=lambda place: abs(2 * place - size))
            return _cut(sentence, outline, [0, middle, size])
    return None


def join_sentences(sentences: Sequence[str], spaces: Sequence[str], language: str) -> str:
    """Join sentences and the spaces around them, which are fitted to the language."""
    spaces = list(spaces)
    for index, (before, after) in enumerate(pairwise(sentences), 1):
        if _base(language) not in _NO_SPACE_BETWEEN_SENTENCES:
            spaces[index] = spaces[index] or ("" if before.endswith(">") else " ")
        elif spaces[index] == " " and _WIDE.search(before[-1] + after[0]):
            spaces[index] = ""
    return "".join(space + text for space, text in zip(spaces, [*sentences, ""], strict=True))


def rewrap(sentence: str, protected: Sequence[Span], translation: str) -> str | None:
    """A masked translation with the line breaks of a wrapped sentence, at about the same places."""
    if "\n" not in sentence:
        return translation
    breaks = [match for match in _SPACE.finditer(_outline(sentence, protected)) if "\n" in match[0]]
    places = [match.span() for match in _WRAP_PLACE.finditer(translation, 1)]
    if len(places) < len(breaks):
        return None
    # The space beside a marker may be only the padding of a tag.
    costs = [20 * (translation[a - 1] == "]" or translation.startswith("[", b)) for a, b in places]
    parts, done, first = [], 0, 0
    for index, line_break in enumerate(breaks):
        wanted = line_break.start() * len(translation) / len(sentence)
        last = len(places) - len(breaks) + index
        near = bisect_left(places, (wanted,), first, last)
        choices = range(max(first, near - _NEAR), min(last, near + _NEAR) + 1)
        chosen = min(choices, key=lambda choice: abs(places[choice][0] - wanted) + costs[choice])
        parts += [translation[done : places[chosen][0]], line_break[0]]
        done, first = places[chosen][1], chosen + 1
    return "".join(parts) + translation[done:]


def _base(language: str) -> str:
    return language.replace("_", "-").partition("-")[0].lower()


def _outline(text: str, protected: Sequence[Span]) -> str:
    """The text with its protected spans blanked out, character for character."""
    dividing = set(_dividing_bars(text, protected))

    def blank(span: Span) -> str:
        if span in dividing or _BLOCK_TAG.match(span.text):
            return "\t"  # layout, so it stays between the sentences
        if _LINE_TAG.match(span.text):
            return _LINE
        return {"open": _OPEN, "close": _CLOSE}.get(span.kind, _OTHER)

    return blank_out(text, protected, blank)


def _dividing_bars(text: str, protected: Sequence[Span]) -> Iterator[Span]:
    """The bars between plural forms or titles, unlike that in "Use the | sign"."""
    first = _LETTER.search(text)
    is_sentence = bool(first and first[0].isupper())
    for span in protected:
        if span.kind == "separator":
            following = text[span.end : span.end + 2].lstrip()[:1]
            goes_on = (is_sentence and following.islower()) or following in tuple("\"'”’).,")
            if len(span.text) > 1 or not goes_on:
                yield span


def _layout_breaks(outline: str) -> Iterator[int]:
    """Tabs, wide gaps and line breaks, except those that only wrap a sentence."""
    line_start = 0
    for space in _SPACE.finditer(outline):
        if not _LAYOUT.search(space[0]):
            continue
        start, end = space.span()
        wraps = (
            _NEWLINE.fullmatch(space[0].strip(" "))
            and start - line_start >= _WRAPPED_AT
            and outline[start - 1] not in ".!?:;"
            and outline[end : end + 1].islower()
        )
        line_start = end
        if not wraps:
            yield end


def _sentence_ends(outline: str, language: str) -> Iterator[int]:
    start = len(outline) - len(outline.lstrip())
    for end in _END.finditer(outline):
        if end["thai"] and end.start() - start < _THAI_SENTENCE:
            continue
        if end["stop"] and end["next"].islower() and not _ends_casually(outline[start], end):
            continue
        if end["stop"] == "." and _continues(outline, start, end, language):
            continue
        start = end.end()
        yield start


def _ends_casually(first: str, stop: regex.Match[str]) -> bool:
    """Whether a sentence ends before a small letter, as in chat that is typed without capitals."""
    bare = stop[0].strip() == stop["stop"]
    return bare and (stop["stop"][-1] in "!?" or (stop["stop"] == "." and first.islower()))


def _continues(outline: str, start: int, stop: regex.Match[str], language: str) -> bool:
    """Whether the full stop is that of an abbreviation, an initial or a number in a list."""
    before = outline[max(start, stop.start() - 20) : stop.start()]
    word = _LAST_WORD.findall(before)[0].lower()
    if word.isdecimal():
        return len(word) < 3 and (before.strip() == word or language in _ORDINAL_WITH_STOP)
    if word in _BEFORE_NUMBER:
        return stop["next"].isdecimal() or stop["next"] == _OTHER
    last = word.rpartition(".")[2]
    if len(last) == 1 and last.upper() != last and not before[-2:-1].strip(" .(\n"):
        return True
    return word in f"{_ABBREVIATIONS['']} {_ABBREVIATIONS.get(language, '')}".split()


def _cut(text: str, outline: str, cuts: list[int]) -> list[str]:
    parts, done = [], 0
    for start, end in pairwise(cuts):
        stretch = outline[start:end]
        if core := stretch.strip():
            start += len(stretch) - len(stretch.lstrip())
            parts += [text[done:start], text[start : start + len(core)]]
            done = start + len(core)
    return [*parts, text[done:]]
