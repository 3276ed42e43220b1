"""Characters that XML forbids. Tools copy them from documents, and a parser stops at the first."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_CONTROLS = bytes([*range(9), 11, 12, *range(14, 32)])
_FORBIDDEN = re.compile(
    rb"""[\x00-\x08\x0b\x0c\x0e-\x1f]+ | \xef\xbf[\xbe\xbf]
    | (?:&\#(?:x0*(?:1?[0-8bcef]|1[9ad]|d[89a-f][\da-f]{2}|fff[ef])
             |0*(?:[0-8]|1[124-9]|2\d|3[01]|5[5-7]\d{3}|6553[45]));)+""",
    re.IGNORECASE | re.VERBOSE,
)
_CDATA = re.compile(rb"(<!\[CDATA\[|\]\]>)")
# In Word, these are a line break, a page break and a hyphen. The others stand for no text.
_STAND_INS = dict.fromkeys([*_CONTROLS, 0xFFFE, 0xFFFF], "") | {0x0B: " ", 0x0C: " ", 0x1E: "-"}


class Block(NamedTuple):
    """A part of a file in UTF-8, and the same as a parser accepts it."""

    raw: bytes
    allowed: bytes
    losses: list[tuple[int, int]]  # places in `allowed`, and the bytes left out just before each


def allowed_blocks(blocks: Iterable[bytes]) -> Iterator[Block]:
    in_cdata = False
    for raw in _cut_between_tokens(blocks):
        if _may_be_forbidden(raw):
            yield _mended(raw, in_cdata)
        else:
            yield Block(raw, raw, [])
        if b"]" in raw or b"[" in raw:
            opened, closed = raw.rfind(b"<![CDATA["), raw.rfind(b"]]>")
            in_cdata = in_cdata if opened == closed else opened > closed


def _cut_between_tokens(blocks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        data = rest + block
        cut = data.rfind(b">") + 1 or data.rfind(b" ") + 1 or len(data)
        rest = data[cut:]
        yield data[:cut]
    yield rest


def _may_be_forbidden(raw: bytes) -> bool:
    """Far quicker than the search itself."""
    if len(raw.translate(None, _CONTROLS)) < len(raw):
        return True
    return (b"#" in raw and b"&#" in raw) or (b"\xef" in raw and b"\xef\xbf" in raw)


def _mended(raw: bytes, in_cdata: bool) -> Block:
    allowed, losses = bytearray(), []
    for part in _CDATA.split(raw):
        in_cdata = part == b"<![CDATA[" or (in_cdata and part != b"]]>")
        at = 0
        for match in _FORBIDDEN.finditer(part):
            if in_cdata and match[0].startswith(b"&"):
                continue  # there it is no reference, but text
            stand_in = _stand_in(match[0].decode())
            if stand_in == b" " and b" " in part[max(match.start() - 1, 0) : match.end() + 1]:
                stand_in = b""
            allowed += part[at : match.start()] + stand_in
            losses.append((len(allowed), len(match[0]) - len(stand_in)))
            at = match.end()
        allowed += part[at:]
    return Block(raw, bytes(allowed), losses)


def _stand_in(found: str) -> bytes:
    if found.startswith("&"):
        numbers = re.findall(r"&#(x?)([\da-f]+);", found.lower())
        units = "".join(chr(int(digits, 16 if x else 10)) for x, digits in numbers)
        # Java programs write an emoji as references to its two surrogates.
        found = units.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return found.translate(_STAND_INS).encode()
