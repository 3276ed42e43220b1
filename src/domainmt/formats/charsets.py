"""Text from files that declare their encoding, rightly or not."""

import codecs
import re
from collections.abc import Iterator

from domainmt.formats.base import Source
from domainmt.formats.encoding import read_blocks, sniff_encoding

_BLOCK = 2**14  # bytes; the elements parsed from so few stay in the processor's cache
_SAMPLE = 2**18


def encoding_of(source: Source, declaration: re.Pattern[str]) -> str:
    """The declared encoding, unless the bytes show that an editor has since saved another."""
    with source.open() as stream:
        head = stream.read(_SAMPLE)
    match = declaration.search(head.decode("latin-1"))
    declared = codec_named(match[1]) if match else None
    if not declared or declared.startswith("utf") or head.startswith(codecs.BOM_UTF8):
        return sniff_encoding(source)
    sample = _first_non_ascii(source)
    if not sample:
        return declared
    if declared == "ascii" or _is_utf8(sample):
        return sniff_encoding(source)
    # Windows calls its code page Latin-1, which has only control characters here.
    return "cp1252" if declared == "iso8859-1" and re.search(rb"[\x80-\x9f]", sample) else declared


def codec_named(name: str) -> str | None:
    try:
        "".encode(name)  # unlike lookup, this refuses codecs that are not for text
        return codecs.lookup(name).name
    except (LookupError, UnicodeError):
        return None


def _first_non_ascii(source: Source) -> bytes:
    with source.open() as stream:
        while (block := stream.read(_BLOCK)) and block.isascii():
            pass
        return block + stream.read(_SAMPLE)


def _is_utf8(sample: bytes) -> bool:
    try:
        codecs.utf_8_decode(sample, "strict", len(sample) < _SAMPLE)
    except UnicodeDecodeError:
        return False
    return True


def read_utf8(source: Source, encoding: str) -> Iterator[bytes]:
    """As `read_blocks`, in UTF-8. A file that is UTF-8 already is neither decoded nor checked."""
    if encoding == "utf-8":
        with source.open() as stream:
            yield from iter(lambda: stream.read(_BLOCK), b"")
    else:
        yield from map(str.encode, read_blocks(source, encoding, _BLOCK))
