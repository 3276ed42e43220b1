"""SubRip and WebVTT: a sentence is gathered from its cues, translated, and laid back into them.

Only a cue's text is replaced. pysubs2 reads the times, but would not write back a cue's name and
place, nor a file's styles and notes.
"""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby, pairwise
from math import ceil
from typing import IO

from pysubs2.formats import SubripFormat, WebVTTFormat

from domainmt.errors import InputError
from domainmt.formats.documents.cutting import cut, width
from domainmt.formats.documents.fillers import fill_document
from domainmt.formats.documents.passages import Node, Token, divide, flat
from domainmt.formats.documents.phrasebook import Phrasebook, written
from domainmt.formats.job import Job
from domainmt.formats.saving import newline_in
from domainmt.text.sentences import split_sentences

MAX_CUE = 5000  # characters

_PAUSE = 2000  # milliseconds of silence that end a sentence
_LONGEST = 250  # characters, after which speech with no punctuation ends with its cue
_LINE = 42  # columns, as broadcasters' guidelines have it
_TOO_LONG = 1.2  # times that, or the source's longest line

_TIMING = re.compile(r"(?<![^\r\n])[ \t]*+(-?\d[^\r\n]*?)--?>([^\r\n]*)")
_NEXT_NUMBER = re.compile(r"[\r\n][ \t]*\d+[ \t]*(?:\r\n?|\n)\Z")
# In SubRip, text may go on after a blank line. In WebVTT, a note or the next cue's name follows.
_VTT_TEXT = re.compile(r"(?:(?:\r\n?+|\n)[^\r\n]++)*+")
_MARKUP = re.compile(
    r"""(?P<word><rt\b[^<>]*>[^<]*(?:</rt>)?)
      | (?P<turn></?v(?:[\s.][^<>]*)?> | [♪♫]+
          | (?<![^>}])(?:[-–—‐](?![-\d])|(?:>>|&gt;&gt;)+|[A-Z][A-Z\d\ .'-]{1,30}:(?=\s))
          )
      | (?P<sound>(?<![^>}-])\ ?(?:\[[^\[\]<]+\]|\([^()<]+\)))
      | (?P<fixed><\d[\d:.]+> | \{\\[^{}]*\} | \{[yY]:\w+\}
          | (?<![^>}])(?:\.\.\.|…))
      | <(?P<slash>/?)(?P<name>[A-Za-z]+)[^<>]*>""",
    re.VERBOSE,
)
_SRT_MARKUP = {"-->": "→", "<": "‹", "{\\": "{ \\"}  # SubRip has no escapes
_NEW_LINE = Token("break", "")


@dataclass(eq=False)
class _Cue:
    start: int  # milliseconds
    end: int
    place: tuple[int, int]  # of its text in the file
    parts: list[Token | list[Node]] = field(default_factory=list)  # a list is a part of a sentence
    sentences: list[str] = field(default_factory=list)  # those whose translations it shows


def fill_srt(job: Job, out: IO[bytes]) -> None:
    fill_document(job, out, partial(_rewrite, job, False))


def fill_vtt(job: Job, out: IO[bytes]) -> None:
    fill_document(job, out, partial(_rewrite, job, True))


def _rewrite(job: Job, is_vtt: bool, text: str, book: Phrasebook) -> str:
    cues = list(_cues(text, is_vtt, job.source.name))
    for cue in cues:
        for turn in _turns(text[slice(*cue.place)]):
            tokens = _tokens(turn, html.unescape if is_vtt else str, job.src)
            cue.parts += [*divide(list(tokens)), _NEW_LINE]
    for sentence in list(_sentences(cues, job.src)):
        _translate(sentence, book)
    pieces, done, newline = [], 0, newline_in(text)
    for cue in cues:
        if cue.sentences:
            lines = _lines(cue, text[slice(*cue.place)], book)
            markup = (
                written(line, _escape_vtt if is_vtt else _escape_srt).strip() for line in lines
            )
            pieces += [text[done : cue.place[0]], newline.join(filter(None, markup))]
            done = cue.place[1]
    return "".join(pieces) + text[done:]


def _cues(text: str, is_vtt: bool, file: str) -> Iterator[_Cue]:
    def fault(cause: str, remedy: str, timing: re.Match[str]) -> InputError:
        return InputError(cause, remedy, file=file, line=len(text[: timing.end()].splitlines()))

    format = WebVTTFormat if is_vtt else SubripFormat
    timings = [it for it in _TIMING.finditer(text) if re.match(r"-?\d+:\d", it[1])]
    if text.strip() and not (text.lstrip().startswith("WEBVTT") if is_vtt else timings):
        cause = "it does not start with WEBVTT" if is_vtt else "it has no line of times"
        raise InputError(cause, "Give it the ending of its real format.", file=file)
    for timing, following in pairwise([*timings, None]):
        assert timing
        start, end = (format.TIMESTAMP.search(side) for side in timing.groups())
        if not (start and end):
            remedy = f"Write them as in 00:01:02{'.' if is_vtt else ','}500."
            raise fault("a cue's times cannot be read", remedy, timing)
        body = text[timing.end() : following.start() if following else None]
        body = _NEXT_NUMBER.sub("", body) if following and not is_vtt else body
        body = _VTT_TEXT.findall(body)[0] if is_vtt else body
        if len(body.strip()) > MAX_CUE:
            cause = f"a cue is longer than the limit of {MAX_CUE:,} characters"
            raise fault(cause, "Check the lines of times after it.", timing)
        place = timing.end() + len(body) - len(body.lstrip()), timing.end() + len(body.rstrip())
        yield _Cue(
            format.timestamp_to_ms(start.groups()), format.timestamp_to_ms(end.groups()), place
        )


def _turns(text: str) -> list[str]:
    """A cue's lines, joined but for those that start a speaker's turn or lie beside a sound."""
    turns: list[str] = []
    for line in filter(None, map(str.strip, re.split(r"[\r\n]", text))):
        first = next((it for it in _MARKUP.finditer(line) if it["turn"] or it["sound"]), None)
        is_turn = first and not _MARKUP.sub("", line[: first.start()]) and first[0] != "</v>"
        if turns and not is_turn and not turns[-1].endswith(("]", ")", ":")):
            turns[-1] += f" {line}"
        else:
            turns.append(line)
    return turns


def _tokens(markup: str, read: Callable[[str], str], src: str) -> Iterator[Token]:
    """A break's text is a tab where a speaker's turn or a sound ends the sentence."""
    done = 0
    for match in _MARKUP.finditer(markup):
        is_turn = match.lastgroup in ("turn", "sound")
        yield from _text(read(markup[done : match.start()]), src)
        done, spelling = match.end(), match[0]
        if match["sound"]:
            inside = len(spelling) - len(spelling.lstrip()) + 1
            yield Token("break", spelling[:inside], "\t")
            yield from _text(read(spelling[inside:-1]), src)
            yield Token("break", spelling[-1], "\t")
        elif match["name"]:
            yield Token("close" if match["slash"] else "open", spelling, match["name"].lower())
        elif match["word"]:
            yield Token("mark", spelling)
        else:
            yield Token("break", spelling, "\t" * is_turn)
    yield from _text(read(markup[done:]), src)


def _text(text: str, src: str) -> Iterator[Token]:
    for number, part in enumerate(split_sentences(text, src, [])):
        if number > 1 and number % 2:
            yield Token("break", "")
        if part:
            yield Token("text", part, part)


def _sentences(cues: Sequence[_Cue], src: str) -> Iterator[list[tuple[_Cue, int]]]:
    """Each as the places of its parts among those of their cues."""
    texts = [_plain(part) for cue in cues for part in cue.parts if isinstance(part, list)]
    # Lyrics and some captions have no full stops, and start each sentence with a capital.
    has_stops = sum(not text[-1].isalnum() and text[-1] != "," for text in texts) * 5 > len(texts)
    sentence: list[tuple[_Cue, int]] = []
    said = ""
    for cue in cues:
        last = sentence[-1][0] if sentence else cue
        if not last.start < cue.start <= last.end + _PAUSE or len(said) > _LONGEST:
            said += "\t"
        for at, part in enumerate(cue.parts):
            if not isinstance(part, list):
                said += part.text if part.kind in ("break", "text") else ""
                continue
            text = _plain(part)
            is_new = text[0].isupper() and (
                not has_stops or (said.isupper() and not text.isupper())
            )
            if sentence and (is_new or _ends(said, text, src)):
                yield sentence
                sentence = []
            said = f"{said} {text}" if sentence else text
            sentence.append((cue, at))
    if sentence:
        yield sentence


def _plain(nodes: list[Node]) -> str:
    return "".join(token.text for token in flat(nodes) if token.kind == "text")


def _ends(said: str, text: str, src: str) -> bool:
    def count(text: str) -> int:
        return len(split_sentences(text, src, [])[1::2])

    return "\t" in said or count(f"{said} {text}") == count(said) + count(text)


def _translate(sentence: list[tuple[_Cue, int]], book: Phrasebook) -> None:
    parts = [part for cue, at in sentence if isinstance(part := cue.parts[at], list)]
    nodes = [node for part in parts for node in (Token("text", " ", " "), *part)][1:]
    tokens = book.passage(nodes)
    if all(token.markup is not None for token in tokens):
        return
    shown: list[Token] = []
    pieces = cut(tokens, [width(list(flat(part))) for part in parts])
    for (cue, at), piece in zip(sentence, pieces, strict=True):
        # Where a translation has fewer words than cues, its end stays on the screen.
        shown = piece or shown
        cue.parts[at] = list(piece if cue.sentences else shown)
        cue.sentences.append(book.latest)


def _lines(cue: _Cue, source: str, book: Phrasebook) -> list[list[Token]]:
    """A line for each speaker. One who has the cue alone gets even lines, and mostly two."""
    tokens = flat(cue.parts)
    lines = [
        list(line) for is_end, line in groupby(tokens, lambda it: it is _NEW_LINE) if not is_end
    ]
    old = [len(_MARKUP.sub("", line)) for line in source.splitlines()]
    room = max(_LINE, *old)
    if len(lines) == 1:
        lines = cut(lines[0], [1] * min(ceil(width(lines[0]) / room) or 1, max(2, len(old))))
    if max(map(width, lines)) > room * _TOO_LONG:
        for sentence in cue.sentences:
            book.flag(sentence, "length")
    return [
        [replace(it, markup=None) if it.kind == "text" else it for it in line] for line in lines
    ]


def _escape_vtt(text: str) -> str:
    return html.escape(text, quote=False)


def _escape_srt(text: str) -> str:
    return re.sub(r"-->|<(?=[/\w][^<>]*>)|\{\\", lambda match: _SRT_MARKUP[match[0]], text)
