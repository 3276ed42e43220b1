"""Text from bytes. A file is UTF-8, or what its BOM, its declaration or the user says."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain

from domainmt.errors import InputError
from domainmt.formats.base import Source
from domainmt.formats.limits import MAX_LINE

_BLOCK = 2**18  # bytes
_XML_BLOCK = 2**14  # the elements parsed from so few bytes stay in the processor's cache
_SIGNATURES = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    b"<\0?\0": "utf-16-le",  # an XML declaration, which is itself in UTF-16
    b"\0<\0?": "utf-16-be",
}
_BINARY = re.compile(rb"[\0-\x08\x0e-\x19]|\x1a\n")  # control characters that text lacks
_REMEDY = "Name its encoding with --encoding (data.encoding in a project), or save it as UTF-8."


class UnnamedEncoding(InputError):
    """Text that is not UTF-8, in an encoding that nobody has named."""


def encoding_of(source: Source, declaration: re.Pattern[str] | None = None) -> str:
    """The codec that reads the file, and writes it back with a BOM only if it had one."""
    named = source.encoding and check_encoding(source.encoding)
    with source.open() as stream:
        head = stream.read(_BLOCK)
    for signature, codec in _SIGNATURES.items():
        if head.startswith(signature):
            return codec
    match = declaration and declaration.search(head.decode("latin-1"))
    declared = codec_named(match[1]) if match else None
    if declared and declared.startswith("utf"):
        declared = None
    if not (declared or named):
        return "utf-8"
    # A legacy codec accepts any bytes. It would silently garble the UTF-8 files of a mixed folder,
    # and a file that an editor has saved as UTF-8 under its old declaration.
    sound, faulty = _utf8_counts(source)
    if sound > faulty or not (faulty or declared):
        return "utf-8"
    if faulty and declared == "ascii":
        declared = None
    if not declared and named in ("utf-16", "utf-32"):
        remedy = f"Name {named}-le or {named}-be as its encoding."
        raise InputError("it has no BOM to give its byte order", remedy, file=source.name)
    return declared or named or "utf-8"


def _utf8_counts(source: Source) -> tuple[int, int]:
    """How many characters beyond ASCII are sound UTF-8, and how many are not, until it is clear."""
    sound = faulty = 0
    with io.TextIOWrapper(source.open(), "utf-8", "replace") as stream:
        while sound + faulty < 1000 and (text := stream.read(_BLOCK)):
            sound += len(text) - len(text.encode("ascii", "ignore")) - text.count("\ufffd")
            faulty += sum(map(text.count, ("\ufffd", "\0", "\x1b$")))  # UTF-16 and ISO-2022 too
    return sound, faulty


def codec_named(name: str) -> str | None:
    try:
        "".encode(name)  # unlike lookup, this refuses codecs that are not for text
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        return None


def check_encoding(name: str) -> str:
    """Python's name for an encoding that the user has named."""
    if codec := codec_named(name):
        return codec
    remedy = "Name one such as windows-1252, windows-1250, shift_jis or utf-16-le."
    raise InputError(f"there is no encoding called '{name}'", remedy)


def read_lines(
    source: Source, keepends: bool = False, encoding: str | None = None
) -> Iterator[str]:
    """The file's lines. They end at LF or CRLF, or at CR if that is the file's own line ending."""
    blocks = read_blocks(source, encoding or encoding_of(source))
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


def read_blocks(
    source: Source, encoding: str, size: int = _BLOCK, nul: bool = False
) -> Iterator[str]:
    """The text in blocks of bounded size. There is at least one, and any may be empty.

    A NUL shows that the file is not text, unless `nul` allows it.
    """
    # Windows calls its code page Latin-1, from which it differs only in control characters.
    decoder = codecs.getincrementaldecoder("cp1252" if encoding == "iso8859-1" else encoding)()
    line, ending = 1, ""

    def line_after(text: str) -> int:
        return line + text.count(ending or _line_ending(text))

    with source.open() as stream:
        while True:
            block = stream.read(size)
            try:
                text = decoder.decode(block, not block)
            except UnicodeDecodeError as error:
                byte, name = error.object[error.start], encoding.removesuffix("-sig").upper()
                at = line_after(error.object[: error.start].decode(encoding, "replace"))
                unnamed = encoding == "utf-8" and not source.encoding and not _BINARY.search(block)
                fault = UnnamedEncoding if unnamed else InputError
                remedy = "The file is damaged or mixes encodings." if source.encoding else _REMEDY
                cause = f"byte 0x{byte:02X} is not {name}"
                raise fault(cause, remedy, file=source.name, line=at) from None
            if not nul and "\0" in text:
                cause = "it holds a NUL byte, so it is not text, or is UTF-16 with no BOM"
                at = line_after(text[: text.index("\0")])
                raise InputError(cause, _REMEDY, file=source.name, line=at)
            yield text
            if not block:
                return
            ending = ending or _line_ending(text)
            line += text.count(ending)


def read_utf8(source: Source, encoding: str) -> Iterator[bytes]:
    """As `read_blocks`, in UTF-8. A file that is UTF-8 already is neither decoded nor checked."""
    if encoding == "utf-8":
        with source.open() as stream:
            yield from iter(lambda: stream.read(_XML_BLOCK), b"")
    else:
        yield from map(str.encode, read_blocks(source, encoding, _XML_BLOCK, nul=True))
