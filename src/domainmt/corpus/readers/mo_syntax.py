"""The layout of gettext's compiled MO files."""

import struct
from collections.abc import Iterator

from domainmt.corpus import limits
from domainmt.corpus.readers.base import Source
from domainmt.corpus.readers.charsets import codec_named
from domainmt.corpus.readers.po_syntax import CHARSET, Entry
from domainmt.errors import InputError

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
    # Two tables point into two runs of strings. A stream for each of the four reads only forwards,
    # which matters inside an archive, where going back means unpacking from the start.
    with source.open() as stream:
        head = stream.read(20)
    order = _BYTE_ORDERS.get(head[:4])
    if not order or len(head) < 20:
        raise InputError("it is not a compiled gettext catalog", _REMEDY, file=source.name)
    count, *tables = struct.unpack(f"{order}3I", head[8:])
    originals, translations = (_table(source, order, start, count) for start in tables)
    return zip(originals, translations, strict=True)


def _table(source: Source, order: str, start: int, count: int) -> Iterator[bytes]:
    damaged = InputError("it is damaged or cut short", _REMEDY, file=source.name)
    with source.open() as table, source.open() as strings:
        table.seek(start)
        for _ in range(count):
            if len(row := table.read(8)) < 8:
                raise damaged
            length, offset = struct.unpack(f"{order}2I", row)
            strings.seek(offset)
            if length > limits.MAX_LINE or len(text := strings.read(length)) < length:
                raise damaged
            yield text
