"""The layout of gettext's compiled MO files."""

import struct
from collections.abc import Iterator

from domainmt.errors import InputError
from domainmt.formats import limits
from domainmt.formats.archives import open_seekable
from domainmt.formats.base import Source
from domainmt.formats.encoding import codec_named
from domainmt.formats.po.syntax import CHARSET, Entry

_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}
_REMEDY = "Compile it again with msgfmt, or give the PO file."


def read_compiled(source: Source) -> Iterator[Entry]:
    encoding = "utf-8"
    for original, translation in _strings(source):
        if not original and (charset := CHARSET.search(translation.decode("latin-1"))):
            encoding = codec_named(charset[1]) or encoding
        try:
            # Headers often hold translators' names in some other encoding.
            key = original.decode(encoding)
            value = translation.decode(encoding, "strict" if original else "replace")
        except UnicodeDecodeError:
            cause = f"the translation of {original[:60]!r} is not {encoding.upper()}"
            raise InputError(cause, _REMEDY, file=source.name) from None
        limits.check_segment(max(key, value, key=len), source.name)
        yield _entry(key, value)


def _entry(key: str, value: str) -> Entry:
    context, has_context, ids = key.rpartition("\x04")
    singular, has_plural, plural = ids.partition("\0")
    fields = {"msgctxt": context, "msgid": singular} if has_context else {"msgid": singular}
    if not has_plural:
        return Entry(fields=fields | {"msgstr": value})
    forms = {f"msgstr[{form}]": text for form, text in enumerate(value.split("\0"))}
    return Entry(fields=fields | {"msgid_plural": plural} | forms)


def _strings(source: Source) -> Iterator[tuple[bytes, bytes]]:
    """Originals and translations, from the two tables that give their lengths and places."""
    with open_seekable(source) as stream:
        order = _BYTE_ORDERS.get(stream.read(4))
        if not order:
            raise InputError("it is not a compiled gettext catalog", _REMEDY, file=source.name)

        def read(start: int, length: int) -> bytes:
            stream.seek(start)
            if length > limits.MAX_LINE or len(data := stream.read(length)) < length:
                raise InputError("it is damaged or cut short", _REMEDY, file=source.name)
            return data

        def string(table: int, index: int) -> bytes:
            length, start = struct.unpack(f"{order}2I", read(table + 8 * index, 8))
            return read(start, length)

        count, originals, translations = struct.unpack(f"{order}3I", read(8, 12))
        for index in range(count):
            yield string(originals, index), string(translations, index)
