"""The syntax of gettext's PO files. Entries keep their lines, so that they can be written back."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from domainmt.errors import InputError
from domainmt.formats import limits
from domainmt.formats.base import Source
from domainmt.formats.encoding import encoding_of, read_lines

CHARSET = re.compile(r"Content-Type:[^\r\n]*?charset=([\w.:-]+)", re.IGNORECASE)

_STRING = r'"([^"\\]*(?:\\.[^"\\]*)*)"'
_FIELD = re.compile(rf"(msgctxt|msgid_plural|msgid|msgstr(?:\[\d+\])?|)\s*{_STRING}\s*(?:#.*)?")
_ESCAPE = re.compile(r"(?:\\(?:[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{1,2}))+|\\(.)")
_MEANING = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_SPELLING = str.maketrans({meaning: f"\\{letter}" for letter, meaning in _MEANING.items()})


@dataclass
class Entry:
    """A message with the blank lines and comments above it. An obsolete one has comments only."""

    number: int = 1  # of its first line
    lines: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)  # by keyword, such as msgstr[1]
    rows: dict[str, list[int]] = field(default_factory=dict)  # each field's places in `lines`

    @property
    def is_header(self) -> bool:
        return self.fields.get("msgid") == "" and "msgctxt" not in self.fields

    @property
    def is_obsolete(self) -> bool:
        return not self.fields and any(re.match(r"#~\s*msgid\b", line) for line in self.comments)

    @property
    def flags(self) -> list[str]:
        return [
            flag.strip()
            for line in self.commented("#,")
            for flag in line.split(",")
            if flag.strip()
        ]

    @property
    def translations(self) -> list[str]:
        return [text for keyword, text in self.fields.items() if keyword.startswith("msgstr")]

    def commented(self, mark: str) -> list[str]:
        """The comments of one kind, without their mark."""
        return [line[len(mark) :].strip() for line in self.comments if line.startswith(mark)]


def read_entries(source: Source) -> Iterator[Entry]:
    """Entries whose `lines`, taken together, are the file."""
    return _parse(read_lines(source, True, encoding_of(source, CHARSET)), source.name)


def revived(entry: Entry, file: str) -> Entry:
    """An obsolete entry as it was before it was commented out, and any other as it is."""
    if not entry.is_obsolete:
        return entry
    lines = (re.sub(r"^#~\s*", "", line.replace("#~|", "#|", 1)) for line in entry.comments)
    try:
        [message] = _parse(lines, file)
    except (InputError, ValueError):  # a comment that only looks like an entry
        return entry
    return message


def previous(entry: Entry) -> dict[str, str]:
    """The fields in its `#|` comments: what its translation was written for."""
    fields, keyword = dict[str, str](), ""
    for match in filter(None, map(_FIELD.fullmatch, entry.commented("#|"))):
        keyword = match[1] or keyword
        fields[keyword] = fields.get(keyword, "") + unescape(match[2])
    return fields


def _parse(lines: Iterable[str], file: str) -> Iterator[Entry]:
    entry, keyword, size, finished = Entry(), "", 0, False
    for number, line in enumerate(lines, 1):
        text = line.strip().strip("\ufeff\x1a")
        if finished and _starts_entry(text, entry):
            yield entry
            entry, keyword, size, finished = Entry(number), "", 0, False
        if (size := size + len(line)) > limits.MAX_LINE:
            cause = f"the entry is longer than the limit of {limits.MAX_LINE:,} characters"
            raise InputError(cause, "Split it into several.", file=file, line=entry.number)
        if text.startswith("#"):
            entry.comments.append(text)
            finished = finished or bool(re.match(r"#~\s*msgstr", text))
        elif text:
            match = _FIELD.fullmatch(text)
            if not match or not _may_follow(match[1], keyword, entry):
                raise _syntax_error(text, bool(match), file, number)
            keyword = match[1] or keyword
            entry.fields[keyword] = entry.fields.get(keyword, "") + unescape(match[2])
            limits.check_segment(entry.fields[keyword], file, number)
            entry.rows.setdefault(keyword, []).append(len(entry.lines))
            finished = keyword.startswith("msgstr")
        entry.lines.append(line)
    if entry.fields and not finished:
        remedy = "The file may be cut short; get a whole copy."
        raise InputError("the last entry has no msgstr", remedy, file=file, line=number)
    if entry.lines:
        yield entry


def _starts_entry(text: str, previous: Entry) -> bool:
    if previous.fields:
        return text.startswith(("#", "msgid", "msgctxt"))
    return not re.match(r'$|#~\s*(?:"|msgstr)', text)


def _may_follow(keyword: str, previous: str, entry: Entry) -> bool:
    match keyword:
        case "":
            return bool(previous)
        case "msgctxt":
            return not previous
        case "msgid":
            return previous in ("", "msgctxt")
        case "msgid_plural" | "msgstr":
            return previous == "msgid"
    return "msgid_plural" in entry.fields and keyword == f"msgstr[{len(entry.translations)}]"


def _syntax_error(text: str, misplaced: bool, file: str, line: int) -> InputError:
    if misplaced:
        cause = f"{text[:60]!r} is out of place"
        remedy = "An entry has msgid and msgstr, or msgid, msgid_plural and msgstr[0], [1], ..."
    else:
        cause = f"{text[:60]!r} is not PO syntax"
        remedy = 'Put each string in double quotes, and write a quote inside it as \\".'
    return InputError(cause, remedy, file=file, line=line)


def unescape(text: str) -> str:
    return _ESCAPE.sub(_meaning_of, text) if "\\" in text else text


def _meaning_of(escape: re.Match[str]) -> str:
    if escape[1]:
        return _MEANING.get(escape[1], escape[0])
    codes = escape[0].split("\\")[1:]
    data = bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in codes)
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def spell(keyword: str, text: str) -> list[str]:
    """The lines of a field, without their endings, broken after each newline in the text."""
    parts = [f'"{part.translate(_SPELLING)}"' for part in re.findall(r".*\n|.+", text)] or ['""']
    return [f"{keyword} {parts[0]}"] if len(parts) == 1 else [f'{keyword} ""', *parts]
