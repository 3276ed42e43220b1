"""What a PO header must say before translations can be added under it."""

import re

from domainmt.formats.charsets import codec_named
from domainmt.formats.po.syntax import CHARSET, Entry, spell
from domainmt.formats.saving import newline_in
from domainmt.text.languages import language_of


def completed(header: Entry | None, values: dict[str, str], encoding: str, newline: str) -> str:
    """The header with these values set and a charset stated, or a new one if there is none."""
    old = header.fields["msgstr"] if header else ""
    charset = CHARSET.search(old)
    if not (charset and codec_named(charset[1])):
        name = "UTF-8" if encoding.startswith("utf") else encoding.upper()
        values = values | {"Content-Type": f"text/plain; charset={name}"}
    new = old
    for name, value in values.items():
        new = _with_line(new, name, f"{name}: {value}")
    if not header:
        return newline.join(['msgid ""', *spell("msgstr", new), "", ""])
    if new == old:
        return "".join(header.lines)
    rows = header.rows["msgstr"]
    ending = newline_in(header.lines[0])
    lines = [line + ending for line in spell("msgstr", new)]
    return "".join([*header.lines[: rows[0]], *lines, *header.lines[rows[-1] + 1 :]])


def _with_line(text: str, name: str, line: str) -> str:
    changed, found = re.subn(rf"(?im)^{name}:.*", lambda _: line, text, count=1)
    if found:
        return changed
    return f"{text}{line}\n" if text[-1:] in ("", "\n") else f"{text}\n{line}\n"


def locale_of(language: str) -> str:
    """A language as gettext writes it: `pt_BR` for `pt-br`."""
    region = re.search(r"[-_]([A-Za-z]{2})$", language)
    return (language_of(language) or language) + (f"_{region[1].upper()}" if region else "")


def announce_utf8(start: str) -> str:
    return CHARSET.sub(lambda match: match[0].removesuffix(match[1]) + "UTF-8", start, count=1)
