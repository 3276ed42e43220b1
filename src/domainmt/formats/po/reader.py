"""Gettext catalogs: PO, POT and MO."""

import struct
from collections.abc import Iterator

import polib

from domainmt.errors import InputError
from domainmt.formats.base import Request, Source
from domainmt.formats.direction import Direction, direction_of, lacking
from domainmt.formats.po import catalog
from domainmt.formats.po.plurals import singular_form
from domainmt.formats.po.syntax import Entry, read_entries
from domainmt.text.languages import MissingLanguage
from domainmt.text.pair import Pair


def read_po(source: Source, request: Request) -> Iterator[Pair]:
    yield from _pairs(read_entries(source), source.name, request)


def read_mo(source: Source, request: Request) -> Iterator[Pair]:
    yield from _pairs(_compiled(source), source.name, request)


def _compiled(source: Source) -> Iterator[Entry]:
    with source.open() as stream:
        data = stream.read()
    try:
        if not data.endswith(b"\0"):  # polib would return half of the last string
            raise ValueError("it is cut short")
        compiled = polib.mofile(data)
    except (OSError, ValueError, struct.error) as error:
        cause = f"it is not a compiled gettext catalog, or is damaged ({error})"
        remedy = "Compile it again with msgfmt, or give the PO file."
        raise InputError(cause, remedy, file=source.name) from None
    header = "".join(f"{name}: {value}\n" for name, value in compiled.metadata.items())
    yield Entry(fields={"msgid": "", "msgstr": header})
    for entry in compiled:
        forms = {f"msgstr[{form}]": text for form, text in entry.msgstr_plural.items()}
        fields = {name: getattr(entry, name) for name in ("msgctxt", "msgid", "msgid_plural")}
        fields = {name: text for name, text in fields.items() if text}
        yield Entry(fields={"msgid": ""} | fields | (forms or {"msgstr": entry.msgstr}))


def _pairs(entries: Iterator[Entry], file: str, request: Request) -> Iterator[Pair]:
    header, entries = catalog.split_header(entries)
    forward = _direction(header, file, request) == "forward"
    singular = singular_form(header.plural_forms)
    for entry, doc in catalog.with_documents(entries):
        if entry.is_obsolete:
            request.skipped["obsolete"] += 1
        elif entry.is_header or not entry.fields:
            continue
        elif forward and request.tgt is None:
            yield Pair(catalog.source_text(entry), "", doc)
            if plural := entry.fields.get("msgid_plural"):
                yield Pair(plural, "", doc)
        elif not any(entry.translations):
            request.skipped["untranslated"] += 1
        elif "fuzzy" in entry.flags:
            request.skipped["fuzzy"] += 1
        else:
            for original, translation in _forms(entry, singular):
                if not translation.strip():
                    request.skipped["untranslated"] += 1
                elif forward:
                    yield Pair(original, translation, doc)
                else:
                    yield Pair(translation, original if request.tgt else "", doc)


def _forms(entry: Entry, singular: int | None) -> Iterator[tuple[str, str]]:
    for form, translation in enumerate(entry.translations):
        plural = entry.fields.get("msgid_plural") if form != singular else None
        yield plural or catalog.source_text(entry), translation


def _direction(header: catalog.Header, file: str, request: Request) -> Direction:
    source = header.source_language or "en"  # gettext's convention
    target = header.language or catalog.language_from_path(file)
    if direction := direction_of(source, target, request):
        return direction
    error = lacking({source, target or source}, request, file)
    if header.source_language:
        raise error
    remedy = f"{error.remedy} If msgids are not in English, set X-Source-Language in the header."
    raise MissingLanguage(error.cause, remedy, file=file)
