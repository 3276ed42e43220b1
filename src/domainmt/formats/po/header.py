"""What a PO header must say before translations can be added under it."""

import re

from domainmt.formats.encoding import codec_named
from domainmt.formats.po.syntax import CHARSET, Entry, spell
from domainmt.formats.saving import newline_in
from domainmt.text.languages import language_tag

_MODIFIERS = {"Latn": "@latin", "Cyrl": "@cyrillic", "valencia": "@valencia"}


def completed(header: Entry | None, values: dict[str, str], encoding: str, newline: str) -> str:
    """The header with these values set and a charset stated, or a new one if there is none."""
    old = header.fields["msgstr"] if header else ""
    charset = CHARSET.search(old)
    if not (charset and codec_named(charset[1])):
        name = "UTF-8" if encoding.startswith("utf") else encoding.upper()
        values = values | {"Content-Type": f"text/plain; charset={name}"}
    if header:
        return with_values(header, values)
    text = "".join(f"{name}: {value}\n" for name, value in values.items())
    return newline.join(['msgid ""', *spell("msgstr", text), "", ""])


def with_values(header: Entry, values: dict[str, str]) -> str:
    new = header.fields["msgstr"]
    for name, value in values.items():
        new = _with_line(new, name, f"{name}: {value}")
    if new == header.fields["msgstr"]:
        return "".join(header.lines)
    rows = header.rows["msgstr"]
    lines = [line + newline_in(header.lines[0]) for line in spell("msgstr", new)]
    return "".join([*header.lines[: rows[0]], *lines, *header.lines[rows[-1] + 1 :]])


def _with_line(text: str, name: str, line: str) -> str:
    changed, found = re.subn(rf"(?im)^{name}:.*", lambda _: line, text, count=1)
    if found:
        return changed
    return f"{text}{line}\n" if text[-1:] in ("", "\n") else f"{text}\n{line}\n"


def locale_of(language: str) -> str:
    """A language as gettext writes it: `pt_BR`, `zh_Hant`, `es_419`, `sr_RS@latin`."""
    code, *rest = language_tag(language).split("-")
    modifiers = [_MODIFIERS[part] for part in rest if part in _MODIFIERS]
    return "_".join([code, *(part for part in rest if part not in _MODIFIERS)]) + "".join(modifiers)


def announce_utf8(start: str) -> str:
    return CHARSET.sub(lambda match: match[0].removesuffix(match[1]) + "UTF-8", start, count=1)
