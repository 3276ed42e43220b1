"""Updating a catalog from a template, as `msgmerge --previous` does.

polib's merge has no fuzzy matches, and it and Babel's write every entry anew. Here the lines of a
translation stay as they were, so that a diff shows only what changed.
"""

import re
from collections.abc import Iterator, Sequence
from typing import IO

from rapidfuzz import fuzz, process

from domainmt.errors import InputError
from domainmt.formats.base import Source
from domainmt.formats.encoding import encoding_of
from domainmt.formats.job import Job
from domainmt.formats.po import catalog, plurals
from domainmt.formats.po import header as po_header
from domainmt.formats.po.filler import PLACEHOLDER
from domainmt.formats.po.marks import OUR_COMMENTS, as_remarks, is_machines_draft
from domainmt.formats.po.syntax import CHARSET, Entry, read_entries, revived, spell
from domainmt.formats.saving import newline_in, save_or_widen

_SIMILAR = 60  # percent, as in msgmerge
_IDS = ("msgctxt", "msgid", "msgid_plural")
_FROM_TEMPLATE = ("Report-Msgid-Bugs-To", "POT-Creation-Date")
_EXTRACTED_FLAG = re.compile(r"fuzzy|.*-format|(no-)?wrap|range:.*")

_Key = tuple[str | None, str]


def merge_po(job: Job, existing: Source, out: IO[bytes]) -> None:
    encoding = encoding_of(existing, CHARSET)
    template, old = list(read_entries(job.source)), list(read_entries(existing))
    if not any(entry.fields.get("msgid") for entry in template):
        cause = f"it has no messages, so all of {existing.name} would become obsolete"
        raise InputError(cause, "Extract the messages again.", file=job.source.name)
    newline = newline_in(old[0].lines[0]) if old else "\n"
    blocks = (newline.join(lines) + newline for lines in _merged(template, old, job, existing.name))
    pieces = (newline + block if at else block for at, block in enumerate(blocks))
    save_or_widen(pieces, out, existing, encoding, po_header.announce_utf8)


def _merged(template: list[Entry], old: list[Entry], job: Job, file: str) -> Iterator[list[str]]:
    """The lines of each entry: the header, the template's messages, and then the obsolete ones."""
    header, _ = catalog.split_header(iter(old))
    usual = plurals.plural_forms(header.language or job.tgt) or ""
    forms = len(plurals.counts_by_form(header.plural_forms) or plurals.counts_by_form(usual)) or 2
    yield from (_header(entry, template) for entry in old if entry.is_header)

    pairs = [(entry, revived(entry, file)) for entry in old if not entry.is_header]
    messages = [message for _, message in pairs if message.fields]
    by_key = _by_key([(entry, message) for entry, message in pairs if message.fields], file)
    # A machine's draft for another text is worse than a new translation.
    models = [it for it in messages if any(it.translations) and not is_machines_draft(it)]
    texts, used = [model.fields["msgid"] for model in models], set[int]()
    for new in template:
        if new.is_header or not new.fields:
            continue
        match = by_key.get(_key(new))
        if not (match or any(new.translations)):
            match = _most_similar(new, models, texts)
        used.add(id(match))
        yield _updated(new, match, forms) if match else _lines(new.lines)

    for entry, message in pairs:
        if id(message) in used:
            continue
        if not entry.fields:
            yield _lines(entry.lines)
        elif any(entry.translations) or _remarks(entry):
            yield _obsolete(entry)


def _header(header: Entry, template: list[Entry]) -> list[str]:
    stated = catalog.header_values(template[0]) if template else {}
    values = {name: stated[name.lower()] for name in _FROM_TEMPLATE if stated.get(name.lower())}
    return _lines(re.split(r"\r\n|\r|\n", po_header.with_values(header, values)))


def _by_key(pairs: list[tuple[Entry, Entry]], file: str) -> dict[_Key, Entry]:
    found = {_key(message): message for entry, message in pairs if not entry.fields}
    active: dict[_Key, Entry] = {}
    for entry, _ in pairs:
        if entry.fields and active.setdefault(_key(entry), entry) is not entry:
            cause = f"{entry.fields['msgid'][:60]!r} has two entries"
            line = entry.number + entry.rows["msgid"][0]
            raise InputError(cause, "Keep one, or run msguniq.", file=file, line=line)
    return found | active


def _key(entry: Entry) -> _Key:
    return entry.fields.get("msgctxt"), entry.fields["msgid"]


def _most_similar(new: Entry, models: list[Entry], texts: list[str]) -> Entry | None:
    """Of equally similar ones, the first whose context does not differ."""
    text = new.fields["msgid"]
    found = process.extract(text, texts, scorer=fuzz.ratio, score_cutoff=_SIMILAR, limit=None)
    # msgmerge also wants four characters in a row, which keeps "Budget" from serving "Badge".
    if runs := {text[at : at + 4] for at in range(len(text) - 3)}:
        found = [each for each in found if any(run in each[0] for run in runs)]
    best = [models[at] for _, score, at in found if score == found[0][1]]
    return min(best, key=lambda old: _key(old)[0] not in (None, _key(new)[0]), default=None)


def _updated(new: Entry, old: Entry, forms: int) -> list[str]:
    """The template's message, with the translation and the remarks of the old one."""
    remarks, is_fuzzy = _remarks(old) or _remarks(new), "fuzzy" in old.flags
    is_accepted = any(new.translations) and "fuzzy" not in new.flags
    if not any(old.translations) or (is_fuzzy and is_accepted):
        drafts = as_remarks(text for text in old.translations if text not in new.translations)
        remarks = [line for line in remarks if not line.startswith(OUR_COMMENTS)]
        return [*remarks, *drafts, *(it for it in _lines(new.lines) if not _is_remark(it))]

    translation = _rows(old, [keyword for keyword in old.fields if keyword not in _IDS])
    first, *others = old.translations
    if "msgid_plural" in new.fields and "msgid_plural" not in old.fields:
        translation = [line for form in range(forms) for line in spell(f"msgstr[{form}]", first)]
    elif "msgid_plural" in old.fields and "msgid_plural" not in new.fields:
        translation, remarks = spell("msgstr", first), [*remarks, *as_remarks(others)]

    is_same = all(new.fields.get(keyword) == old.fields.get(keyword) for keyword in _IDS)
    previous = [line for line in old.comments if line.startswith("#|")] if is_fuzzy else []
    if not is_fuzzy and (not is_same or _breaks_format(new, old)):
        is_fuzzy, previous = True, [f"#| {line}" for line in _rows(old, _IDS)]
        remarks = [line for line in remarks if not line.startswith(OUR_COMMENTS)]
    flags = ["fuzzy"] if is_fuzzy else []
    flags += [flag for flag in new.flags if flag != "fuzzy"]
    flags += [flag for flag in old.flags if not _EXTRACTED_FLAG.fullmatch(flag)]
    return [
        *remarks,
        *(line for line in new.comments if line.startswith(("#.", "#:"))),
        *([f"#, {', '.join(dict.fromkeys(flags))}"] if flags else []),
        *previous,
        *_rows(old if is_same else new, _IDS),
        *translation,
    ]


def _breaks_format(new: Entry, old: Entry) -> bool:
    """Whether the message has become a format string, which its translation does not suit."""
    added = set(new.flags) - set(old.flags)
    if not any(re.fullmatch(r"(?!no-).*-format", flag) for flag in added):
        return False
    texts = new.fields.get("msgid_plural", new.fields["msgid"]), old.translations[-1]
    ours, theirs = (sorted(PLACEHOLDER.findall(text)) for text in texts)
    return ours != theirs


def _obsolete(entry: Entry) -> list[str]:
    return [
        *_remarks(entry),
        *(line for line in entry.comments if line.startswith("#,")),
        *(f"#~{line[1:]}" for line in entry.comments if line.startswith("#|")),
        *(f"#~ {line}" for line in _rows(entry, list(entry.fields))),
    ]


def _remarks(entry: Entry) -> list[str]:
    """The translators' own comments."""
    return list(filter(_is_remark, entry.comments))


def _is_remark(line: str) -> bool:
    return bool(re.match(r"\s*#(?![.:,|])", line))


def _rows(entry: Entry, keywords: Sequence[str]) -> list[str]:
    return _lines([entry.lines[at] for keyword in keywords for at in entry.rows.get(keyword, [])])


def _lines(lines: Sequence[str]) -> list[str]:
    return list(filter(None, (line.strip("\ufeff\r\n\x1a").lstrip() for line in lines)))
