"""What a table's cell holds: text, or something that only stands in its place."""

import re

OPAQUE = "="  # stands for a workbook's cell that is no gap, and cannot be copied as text

# What a spreadsheet would take for a formula, also once it has removed quotes. -5 is a number.
_FORMULA = re.compile(r'[\s"]*(?:[=@]|[-+](?![\d.,]+\s*\Z))')
_QUOTATION = re.compile(r"'.*?'(?!\w)")
# Errors of Excel, LibreOffice and Sheets, #N/A in other languages, and the nulls of databases.
_ERROR = re.compile(
    r"#(?:N/[ABD]|n/a|N\.A\.|NV|Н/Д|I/T|YOK|HIÁNYZIK|NENÍ_K_DISPOZICI|NAME\?|GETTING_DATA|DIV/0!"
    r"|(?:VALUE|REF|NUM|NULL|SPILL|CALC|FIELD|BLOCKED|BUSY|CONNECT|UNKNOWN|ERROR)!)"
    r"|Err:\d{3}|\\N|<NA>"
)
# Other languages' errors, such as #WERT!, and values that were exported as text. A hashtag, or
# one of the `_NULL_WORDS`, may really be translated so.
_STAND_IN = re.compile(r"#[¡¿]?[^\sa-z]+[!?]|NULL|NaN|nan|TRUE|FALSE|0")
_INITIALS = "#E\\<NnTF0"  # of all these, which spares most cells the expressions
_NULL_WORDS = ("null", "nil", "zero", "nan", "false", "falsch", "faux", "falso", "0",
               "true", "wahr", "vrai", "verdadero", "vero")  # fmt: skip


class Value(str):
    """A number, a date or a truth value, in a format that tells them from text."""


def cell_of(value: object) -> str:
    """The cell for a value that is no string."""
    is_empty = value is None or value != value or value in ([], {})  # pandas writes NaN
    return "" if is_empty else Value(value)


def is_missing(cell: str, other: str) -> bool:
    """Whether one side of a pair lacks text, given the other side. 42 does translate 42."""
    if isinstance(cell, Value):
        return cell in ("True", "False") or (not isinstance(other, Value) and has_letters(other))
    cell = cell.strip()
    if cell[:1] not in _INITIALS:
        return False
    if _STAND_IN.fullmatch(cell) and has_letters(other):
        other = other.strip().lower()
        if not (other in _NULL_WORDS or other[0] == cell[0] == "#"):
            return True
    return not cell or bool(_ERROR.fullmatch(cell))


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def guarded(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str, other: str) -> str:
    """One side of a pair without its guard. `'@' is missing` starts with a quotation instead."""
    if not text.startswith("'") or other.startswith("'") or not _FORMULA.match(text, 1):
        return text
    is_quotation = _QUOTATION.match(text) and not other.startswith(("=", "@", "+", "-"))
    return text if is_quotation else text[1:].lstrip()
