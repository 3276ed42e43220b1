"""Java's resource bundles, and MessageFormat's ways within them."""

import re
from functools import partial

from translate.storage.properties import DialectJava

from domainmt.formats.resources import escapes
from domainmt.formats.resources.tree import SETTING, Dialect, Node, Tree, Value, attach_comments

_LINE = re.compile(r"(?m)^[ \t\f]*+(?:[#!].*|(?P<entry>(?:\\(?s:.)|[^\\\n])++))")
_CONTINUATION = re.compile(r"(\\\\)|\\\n[ \t\f]*")
_DELIMITER = re.compile(r"[ \t\f]*[=:]?[ \t\f]*")
_COMMENT = re.compile(r"[#!].*")
_ARGUMENT = re.compile(r"\{\d+[,}]")
_WORDS = r"(?:[^{}|]|\{[^{}]*\})*+"
_BRANCH = rf"(-?[\d.∞]+ ?[#<≤])({_WORDS})"
_CHOICE = re.compile(rf"\{{(\d+), ?choice, ?({_BRANCH}(?:\| ?{_BRANCH})*+)\}}")
_SELECTED = rf" (-?[\d.∞]+ ?[#<≤]) \{{({_WORDS})\}}"
_SELECT = re.compile(rf"\{{(\d+), select,((?:{_SELECTED})++)\}}")


def _parse(text: str) -> Tree:
    # A file with escapes and no other character beyond ASCII may be read as Latin-1.
    nodes, is_ascii = [], text.isascii()
    for line in filter(lambda line: line["entry"], _LINE.finditer(text)):
        start, end = line.span("entry")
        _, size = DialectJava.find_delimiter(line["entry"])
        key = line["entry"][:size].rstrip() if size >= 0 else line["entry"]
        inside = next(_DELIMITER.finditer(text, start + len(key))).end()
        raw = escapes.unescape(_CONTINUATION.sub(r"\1", text[inside:end]))
        # MessageFormat takes a lone apostrophe for a quote. If the source has one, none is doubled.
        is_format = bool(_ARGUMENT.search(raw)) or "''" in raw
        is_doubled = is_format and "'" not in raw.replace("''", "")
        plain = _CHOICE.sub(_as_select, raw.replace("''", "'") if is_doubled else raw)
        apostrophe = "''" if is_doubled else "’" if is_format else "'"
        value = Value(inside, end, plain, partial(_spelled, apostrophe, is_ascii))
        key = escapes.unescape(key)
        nodes.append(Node(key, start, end, None if SETTING.search(key) else value))
    attach_comments(text, nodes, _COMMENT)
    return Tree(text, Node("", 0, len(text), children=nodes), is_evident=False)


def _as_select(choice: re.Match[str]) -> str:
    """In ICU's syntax, whose branches the translator knows."""
    branches = "".join(f" {limit} {{{words}}}" for limit, words in re.findall(_BRANCH, choice[2]))
    return f"{{{choice[1]}, select,{branches}}}"


def _as_choice(select: re.Match[str]) -> str:
    branches = "|".join(limit + words for limit, words in re.findall(_SELECTED, select[2]))
    return f"{{{select[1]},choice,{branches}}}"


def _spelled(apostrophe: str, is_ascii: bool, text: str) -> str:
    within_word = r"(?<=[^\W\d])'(?=[^\W\d])"
    text = re.sub(within_word if apostrophe == "’" else "'", apostrophe, text)
    text = re.sub(r"\A(?=[ \f=:])", r"\\", escapes.escape(_SELECT.sub(_as_choice, text)))
    return re.sub(r"[^\0-\x7f]+", lambda it: escapes.as_units(it[0]), text) if is_ascii else text


DIALECT = Dialect(_parse, legacy_encoding="iso-8859-1", escape=escapes.as_units)
