"""The comments and the flag that mark a machine's draft, and telling it from a stale entry."""

import re
import zlib
from collections.abc import Iterable, Sequence

from domainmt.formats.notes import MARK, notes_of
from domainmt.formats.po.syntax import Entry, previous, spell
from domainmt.formats.saving import newline_in
from domainmt.text.pair import Pair
from domainmt.text.segment import Translation

_MACHINE = "# Machine translation by domainmt"
_REPAIRED = f"{_MACHINE}, repaired: check its placeholders and length"
_QUALITY = f"# {MARK} quality"
OUR_COMMENTS = (_MACHINE, f"# {MARK} ")


def is_machines_draft(entry: Entry) -> bool:
    return "fuzzy" in entry.flags and any(line.startswith(_MACHINE) for line in entry.comments)


def is_stale(entry: Entry) -> bool:
    """Whether it is fuzzy, and is no draft that domainmt made for this very message.

    Unless msgmerge is given --previous, its guesses look just like a person's drafts.
    """
    if not (entry.fields.get("msgid") and any(entry.translations) and "fuzzy" in entry.flags):
        return False
    if signed := [line for line in entry.comments if line.startswith(_QUALITY)]:
        return not any(_signature(entry) in line for line in signed)
    return bool(previous(entry)) or not is_machines_draft(entry)


def old_pairs(entry: Entry, singular: int | None) -> dict[str, Pair]:
    """For each field of a stale entry, its text with the source that it was written for."""
    sources, pairs = previous(entry), {}
    for keyword, text in entry.fields.items():
        is_singular = keyword in ("msgstr", f"msgstr[{singular}]")
        source = (not is_singular and sources.get("msgid_plural")) or sources.get("msgid")
        if keyword.startswith("msgstr") and source and text:
            pairs[keyword] = Pair(source, text)
    return pairs


def marked(
    entry: Entry, end: int, translations: Sequence[Translation], is_redone: bool
) -> list[str]:
    """The lines before `end`, with the comments and the fuzzy flag where gettext puts them."""
    lines, newline = entry.lines[:end], newline_in(entry.lines[0])

    def first(pattern: str) -> int:
        return next(at for at, line in enumerate(lines) if re.match(rf"\s*(?:{pattern}|msg)", line))

    if "fuzzy" not in entry.flags:
        at = first("#[,|]")
        if "#," in lines[at][:4]:
            lines[at] = lines[at].replace("#,", "#, fuzzy,", 1)
        else:
            lines.insert(at, f"#, fuzzy{newline}")
    comments = _comments(entry, translations)
    if is_redone:
        sources = [text for keyword, text in previous(entry).items() if keyword != "msgctxt"]
        comments[:0] = [*as_remarks(sources, "Earlier source:"), *as_remarks(entry.translations)]
    dropped = (*OUR_COMMENTS, "#|") if is_redone else OUR_COMMENTS
    lines = [line for line in lines if not line.lstrip().startswith(dropped)]
    lines.insert(first("#[.:,|]"), newline.join([*comments, ""]))
    return lines


def as_remarks(texts: Iterable[str], title: str = "Earlier:") -> list[str]:
    """Text that has no other place, and that msgmerge would drop."""
    return [f"# {line}" for text in dict.fromkeys(texts) if text for line in spell(title, text)]


def _comments(entry: Entry, translations: Sequence[Translation]) -> list[str]:
    notes = (f"# {note}" for note in notes_of(*translations))
    return [
        _REPAIRED if any(each.repaired for each in translations) else _MACHINE,
        *(f"{note} {_signature(entry)}" if note.startswith(_QUALITY) else note for note in notes),
    ]


def _signature(entry: Entry) -> str:
    """msgmerge copies comments to a similar message, and says nothing of it if they were fuzzy."""
    ids = "\0".join(text for keyword, text in entry.fields.items() if keyword[:6] != "msgstr")
    return f"(msgid {zlib.crc32(ids.encode()):08x})"
