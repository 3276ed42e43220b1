"""What a gettext catalog's entries mean: its languages, source texts and documents."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, takewhile

from domainmt.formats.po.syntax import Entry, unescape
from domainmt.text.languages import language_of


@dataclass(frozen=True)
class Header:
    source_language: str | None = None
    language: str | None = None
    plural_forms: str = ""


def split_header(entries: Iterator[Entry]) -> tuple[Header, Iterator[Entry]]:
    """The catalog's header, and all its entries again."""
    first = next(entries, None)
    if first is None:
        return Header(), entries
    values = header_values(first)
    source, target = (values.get(name, "") for name in ("x-source-language", "language"))
    header = Header(_language(source), _language(target), values.get("plural-forms", ""))
    return header, chain([first], entries)


def header_values(entry: Entry) -> dict[str, str]:
    """By name in lower case. An entry that is no header has none."""
    text = entry.fields.get("msgstr", "") if entry.is_header else ""
    lines = (line.partition(":") for line in text.split("\n"))
    return {name.strip().lower(): value.strip() for name, _, value in lines}


def _language(value: str) -> str | None:
    """Templates leave a language empty, or put a word such as LANGUAGE there."""
    is_tag = re.fullmatch(r"[a-z]{2,3}([-_@]\w+)*", value)
    return value if is_tag or language_of(value) else None


def language_from_path(name: str) -> str | None:
    """The language of `de/LC_MESSAGES/shop.po` or `pt_BR.po`."""
    match = re.search(r"([^/\\]+)[/\\]LC_MESSAGES[/\\]", name) or re.search(
        r"(?:^|[/\\])([a-z]{2}(?:[-_@]\w+)?)\.[pm]o(?:\.\w+)?$", name
    )
    return match[1] if match and language_of(match[1]) else None


def source_text(entry: Entry) -> str:
    """The msgid, unless that is only a key, as in Zope and Plone, and a comment has the text."""
    comments = entry.commented("#.")
    for at, comment in enumerate(comments):
        if re.fullmatch(r'Default: ".*"', comment):
            more = takewhile(lambda line: re.fullmatch(r'".*"', line), comments[at + 1 :])
            lines = [comment.removeprefix("Default: "), *more]
            return "".join(unescape(line[1:-1]) for line in lines) or entry.fields["msgid"]
    return entry.fields["msgid"]


def with_documents(entries: Iterable[Entry]) -> Iterator[tuple[Entry, str | None]]:
    """Each entry with its first source file, or failing that its context.

    Contexts that extend an earlier one are its sub-items, as `A001` and `A009` are under `A00`.
    """
    parent = None
    for entry in entries:
        context = entry.fields.get("msgctxt")
        if not (context and parent and context.startswith(parent)):
            parent = context
        yield entry, _first_file(entry) or parent or None


def _first_file(entry: Entry) -> str | None:
    for line in entry.commented("#:"):
        # gettext puts Unicode isolates around a file name that has spaces.
        if match := re.match(r"\u2068(.+?)\u2069|(\S+?)(?::\d+)*(?:\s|$)", line):
            return match[1] or match[2]
    return None
