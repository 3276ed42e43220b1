"""PO and POT files. Filled entries are fuzzy, so that gettext shows none before its review."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import IO

from domainmt.errors import InputError
from domainmt.formats.encoding import encoding_of
from domainmt.formats.job import Gap, Job, Unit
from domainmt.formats.po import catalog, marks, plurals
from domainmt.formats.po import header as po_header
from domainmt.formats.po.syntax import CHARSET, Entry, read_entries, spell
from domainmt.formats.saving import newline_in, save_or_widen, split_ending
from domainmt.text.languages import best_match
from domainmt.text.segment import Segment, Translation

_PRINTF = r"%(?:\([^)]*\)|\d+\$)?[-+ #0']*[\d*]*(?:\.[\d*]+)?(?:hh?|ll?|[jztL])?[A-Za-z@]"
PLACEHOLDER = re.compile(rf"%%|{_PRINTF}|%\d+|\{{[^{{}}]*\}}")
_PRINTF_FLAG = re.compile(r"(c|objc|python|php|perl|awk|lua|ruby|javascript|java-printf)-format")


def fill_po(job: Job, out: IO[bytes]) -> None:
    encoding = encoding_of(job.source, CHARSET)
    pieces = job.fill(_pieces(job, encoding))
    save_or_widen(pieces, out, job.source, encoding, po_header.announce_utf8)


def _pieces(job: Job, encoding: str) -> Iterator[str | Gap[str]]:
    header, entries = catalog.split_header(read_entries(job.source))
    header = _checked(header, job)
    # A first pass finds syntax errors before any time is spent, and what the header will need.
    plural_gaps = sum("msgid_plural" in it.fields and _is_gap(it, job) for it in entries)
    values = {} if header.language else {"Language": po_header.locale_of(job.tgt)}
    rule = header.plural_forms
    if not plurals.counts_by_form(rule) and (rule or plural_gaps):
        if usual := plurals.plural_forms(header.language or job.tgt):
            rule = values["Plural-Forms"] = usual
        elif plural_gaps:
            cause = f"it has plurals, and the plural forms of '{job.tgt}' are not known"
            raise InputError(cause, "Set Plural-Forms in its header.", file=job.source.name)

    for entry, doc in catalog.with_documents(read_entries(job.source)):
        if entry.is_header and entry.number > 1:
            remedy = "Keep one header, at the top."
            file = job.source.name
            raise InputError("a header follows other entries", remedy, file=file, line=entry.number)
        if entry.number == 1:
            old = entry if entry.is_header else None
            yield po_header.completed(old, values, encoding, newline_in(entry.lines[0]))
            if old:
                continue
        if not entry.is_header:
            # A catalog has a merge of its own, so this only tells which entries came translated.
            text, key = entry.fields.get("msgid", ""), entry.fields.get("msgctxt")
            is_translated = any(entry.translations) or entry.is_obsolete
            job.carry(Unit(text, entry.translations, is_translated, key))
        is_stale = marks.is_stale(entry)
        is_redone = is_stale and job.redo_fuzzy
        if not (entry.is_header or is_redone):
            job.counts["stale" if is_stale else "kept"] += sum(map(bool, entry.translations))
        if _is_gap(entry, job) and (originals := _originals(entry, rule, is_redone)):
            hints = marks.old_pairs(entry, plurals.singular_form(rule)) if is_redone else {}
            segments = [
                Segment(text, doc, _room(entry), hint=hints.get(keyword))
                for keyword, text in originals.items()
            ]
            write = partial(_filled, job, entry, originals, rule, is_redone)
            yield Gap(segments, write, partial("".join, entry.lines))
        else:
            yield "".join(entry.lines)


def _checked(header: catalog.Header, job: Job) -> catalog.Header:
    """The header, without what a template says about the language that it was extracted from."""
    name = job.source.name
    if best_match(job.src, [header.language or ""]) and _is_template(job):
        header = replace(header, language=None, plural_forms="")
    folder = catalog.language_from_path(name)
    target = header.language or (None if best_match(job.src, [folder or ""]) else folder)
    if not job.suits(header.source_language, target):
        raise job.wrong_languages(header.source_language, target)
    return header


def _is_template(job: Job) -> bool:
    """Django keeps its empty catalog as en/LC_MESSAGES/django.po."""
    if job.source.name.lower().endswith(".pot"):
        return True
    is_for_target = best_match(job.tgt, [catalog.language_from_path(str(job.target)) or ""])
    messages = (entry for entry in read_entries(job.source) if not entry.is_header)
    is_apart = not best_match(job.tgt, [catalog.language_from_path(job.source.name) or ""])
    return bool(is_for_target and is_apart) and not any(any(it.translations) for it in messages)


def _is_gap(entry: Entry, job: Job) -> bool:
    is_empty = bool(entry.fields.get("msgid")) and not all(entry.translations)
    return is_empty or (job.redo_fuzzy and marks.is_stale(entry))


def _room(entry: Entry) -> int | None:
    """The length that Weblate's flag allows."""
    match = re.search(r"\bmax-length:(\d{1,9})", ",".join(entry.flags))
    return int(match[1]) if match else None


def _forms(entry: Entry, rule: str) -> list[str]:
    if "msgid_plural" not in entry.fields:
        return ["msgstr"]
    return [f"msgstr[{form}]" for form in range(len(plurals.counts_by_form(rule)))]


def _originals(entry: Entry, rule: str, is_redone: bool) -> dict[str, str]:
    """The text to translate for each field that is empty, or to be redone."""
    singular, plural = catalog.source_text(entry), entry.fields.get("msgid_plural")
    texts = dict.fromkeys(_forms(entry, rule), plural or singular)
    form = plurals.singular_form(rule)
    if plural and form is not None:
        ours, theirs = PLACEHOLDER.findall(singular), PLACEHOLDER.findall(plural)
        # "One file" will not do for the Russian form that also serves 21 and 31.
        is_for_one = len(plurals.counts_by_form(rule)[form]) <= 2
        if sorted(ours) == sorted(theirs) or (is_for_one and _may_omit(ours, theirs, entry)):
            texts[f"msgstr[{form}]"] = singular
    return {key: text for key, text in texts.items() if is_redone or not entry.fields.get(key)}


def _may_omit(singular: list[str], plural: list[str], entry: Entry) -> bool:
    """Whether msgfmt lets a form have the singular's placeholders where the plural has others."""
    if all(placeholder.startswith(("%(", "{")) for placeholder in plural):
        return set(singular) <= set(plural)
    return singular == plural[: len(singular)] and "python-format" not in entry.flags


def _filled(
    job: Job,
    entry: Entry,
    originals: dict[str, str],
    rule: str,
    is_redone: bool,
    translations: Sequence[Translation],
) -> str:
    newline = newline_in(entry.lines[0])
    fields = {keyword: entry.fields.get(keyword, "") for keyword in _forms(entry, rule)}
    if not is_redone:
        fields |= {key: text for key, text in entry.fields.items() if key[:6] == "msgstr" and text}
    for (keyword, original), translation in zip(originals.items(), translations, strict=True):
        fields[keyword] = _checkable(translation.text, original, entry)
        job.count(translation)
    start = min(rows[0] for keyword, rows in entry.rows.items() if keyword.startswith("msgstr"))
    end = max(rows[-1] for rows in entry.rows.values())
    written = newline.join(line for field in fields.items() for line in spell(*field))
    _, ending = split_ending(entry.lines[end])
    above = marks.marked(entry, start, translations, is_redone)
    return "".join([*above, written, ending, *entry.lines[end + 1 :]])


def _checkable(text: str, original: str, entry: Entry) -> str:
    """The translation, mended where msgfmt would refuse it."""
    if any(map(_PRINTF_FLAG.fullmatch, entry.flags)) and text.count("%") > original.count("%"):
        # The model wrote a sign for a word such as "percent".
        known = "|".join(map(re.escape, ["%%", *re.findall(_PRINTF, original)]))
        text = re.sub(f"({known})|%", lambda match: match[1] or "%%", text)
    msgid = entry.fields["msgid"]
    if text.startswith("\n") != msgid.startswith("\n"):
        text = f"\n{text}" if msgid.startswith("\n") else text.lstrip("\n")
    if text.endswith("\n") != msgid.endswith("\n"):
        text = f"{text}\n" if msgid.endswith("\n") else text.rstrip("\n")
    return text
