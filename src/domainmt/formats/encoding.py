"""Lines of text from bytes, in the encodings and line endings that people save."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from domainmt.errors import InputError
from domainmt.formats.base import Source
from domainmt.formats.limits import MAX_LINE

_BLOCK = 2**18  # bytes
_SAVE_AS_UTF8 = "Save the file as UTF-8."
_BOMS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Windows-1252 can be valid UTF-8 by chance, as `ß“` is. These sequences are no chance.
_SURELY_UTF8 = re.compile(
    rb"[\xc3-\xc5][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]|(?:[\xc2-\xf4][\x80-\xbf]{1,3}){2}"
)
_SHARP_S_AND_QUOTE = re.compile(rb"(?<=[a-z])\xdf[\x80-\xbf]")
# Bytes that would be nonsense in Western text: long runs of rare accents, or symbols inside words.
_NOT_WESTERN = re.compile(
    rb"[\x80-\xff]{4,}|(?<=[a-z])[\x80-\x83\x86-\x8a\x8c-\x90\x9f\xa3\xa5\xb3\xb9\xbf](?=[a-z])"
)
_COMMON = "äöüßÄÖÜàáçèéêíñóúÉ€„“”‘’«»–—…\xa0".encode("cp1252")


def sniff_encoding(source: Source) -> str:
    """The codec that reads the file and writes it back with a BOM only if it had one.

    One of utf-8, utf-8-sig, utf-16 and utf-32 (both with a BOM), utf-16-le, utf-16-be and cp1252.
    """
    with source.open() as stream:
        block = stream.read(_BLOCK)
        for bom, codec in _BOMS:
            if block.startswith(bom):
                return codec
        if b"\0" in block and (unmarked := _unmarked_utf16(block)):
            return unmarked
        while block and block.isascii():
            block = stream.read(_BLOCK)
        block += stream.read(_BLOCK)
    try:
        codecs.utf_8_decode(block, "strict", len(block) < _BLOCK)
    except UnicodeDecodeError:
        return _legacy_or_damaged(block, source)
    by_chance = not block.isascii() and _SHARP_S_AND_QUOTE.sub(b"", block).isascii()
    return "cp1252" if by_chance else "utf-8"


def _unmarked_utf16(block: bytes) -> str | None:
    """The byte order, unless this is other text with a stray NUL in it.

    Alphabets in UTF-16 are about half control bytes. Chinese is not, but nor is it valid UTF-8.
    """
    controls = len(block) - len(block.translate(None, bytes([*range(9), *range(14, 32)])))
    invalid = len(block) - len(block.decode("utf-8", "ignore").encode())
    if len(block) % 2 or (controls + invalid) * 6 < len(block):
        return None

    def fit(codec: str) -> tuple[int, int]:
        text = block.decode(codec, "replace")
        return text.count("\n") + text.count("\r"), len(text.encode("ascii", "ignore"))

    return max("utf-16-le", "utf-16-be", key=fit)


def _legacy_or_damaged(block: bytes, source: Source) -> str:
    high = len(block) - len(block.decode("ascii", "ignore"))
    invalid = len(block) - len(block.decode("utf-8", "ignore").encode())
    if invalid <= high / 3 and _SURELY_UTF8.search(block):
        return "utf-8"  # reading then names the damaged line
    odd = sum(
        len(run) for run in _NOT_WESTERN.findall(block) if len(run) == 1 or run.strip(_COMMON)
    )
    if odd > high / 4 and b"\0" not in block:
        cause = "its encoding is none of UTF-8, UTF-16 and Windows-1252"
        raise InputError(cause, _SAVE_AS_UTF8, file=source.name)
    return "cp1252"


def read_lines(source: Source, keepends: bool = False) -> Iterator[str]:
    """The file's lines. They end at LF or CRLF, or at CR if that is the file's own line ending."""
    blocks = read_blocks(source, sniff_encoding(source))
    head = next(blocks)
    ending = _line_ending(head)
    rest, count = "", 0
    for block in chain([head], blocks):
        text = rest + block
        *lines, rest = text.split(ending)
        if len(text) > MAX_LINE and len(lines[0] if lines else rest) > MAX_LINE:
            cause = f"the line is longer than the limit of {MAX_LINE:,} characters"
            raise InputError(cause, "Put one segment on a line.", file=source.name, line=count + 1)
        count += len(lines)
        if keepends:
            yield from (line + ending for line in lines)
        elif "\r" in text or "\ufeff" in text:  # files joined by `cat` have a BOM each
            yield from (line.rstrip("\r").lstrip("\ufeff") for line in lines)
        else:
            yield from lines
    if keepends and rest:
        yield rest
    elif rest.strip("\r\n\x1a"):  # DOS ends a file with 0x1A
        yield rest.rstrip("\r\n\x1a")


def _line_ending(head: str) -> str:
    """CR only if there is hardly any LF, for a stray CR must not shift aligned lines."""
    feeds = head.count("\n")
    returns = head.count("\r") - head.count("\r\n")
    margin = 1 if head.endswith("\r") else 10
    return "\r" if returns > margin * feeds else "\n"


def read_blocks(source: Source, encoding: str, size: int = _BLOCK) -> Iterator[str]:
    """The text in blocks of bounded size. There is at least one, and any may be empty."""
    decoder = codecs.getincrementaldecoder(encoding)()
    line, ending = 1, ""

    def fault(cause: str, before: str) -> InputError:
        number = line + before.count(ending or _line_ending(before))
        return InputError(cause, _SAVE_AS_UTF8, file=source.name, line=number)

    with source.open() as stream:
        while True:
            block = stream.read(size)
            try:
                text = decoder.decode(block, not block)
            except UnicodeDecodeError as error:
                byte, name = error.object[error.start], encoding.removesuffix("-sig").upper()
                cause = f"byte 0x{byte:02X} is not {name}: the file is damaged or mixes encodings"
                before = error.object[: error.start].decode(encoding, "replace")
                raise fault(cause, before) from None
            if "\0" in text:
                raise fault("it holds a NUL byte, so it is not text", text[: text.index("\0")])
            if encoding == "cp1252" and (at := _find_utf8_line(block)) is not None:
                raise fault("this line is UTF-8, but others are Windows-1252", text[:at])
            yield text
            if not block:
                return
            ending = ending or _line_ending(text)
            line += text.count(ending)


def _find_utf8_line(block: bytes) -> int | None:
    for match in _SURELY_UTF8.finditer(block):
        start = block.rfind(b"\n", 0, match.start()) + 1
        end = block.find(b"\n", match.end())
        line = block[start : end if end >= 0 else None]
        if line.decode("utf-8", "ignore").encode() == line:
            return match.start()
    return None
