"""Apple's .strings files.

translate-toolkit reads these by lines, and runs two entries together if a comment ends the first.
"""

import re

from domainmt.errors import InputError
from domainmt.formats.resources import escapes
from domainmt.formats.resources.tree import Dialect, Node, Tree, Value, attach_comments, line_at

_COMMENT = re.compile(r"/\*(?s:.*?)\*/|//.*")
_GAP = re.compile(rf"(?:[\s;\ufeff]++|{_COMMENT.pattern})*+")
_SPACE = rf"(?:\s++|{_COMMENT.pattern})*+"
_STRING = r'"(?:[^"\\]++|\\(?s:.))*+"|[\w$/:.-]++'
_ENTRY = re.compile(rf"({_STRING}){_SPACE}(?:={_SPACE}({_STRING}){_SPACE})?;")


def _parse(text: str) -> Tree:
    nodes, place = [], 0
    while (place := next(_GAP.finditer(text, place)).end()) < len(text):
        if not (entry := _ENTRY.match(text, place)):
            remedy = 'Write it as "key" = "text"; and a quote within it as \\".'
            raise InputError("an entry cannot be read", remedy, line=line_at(text, place))
        if entry[2]:
            value = Value(*entry.span(2), _decoded(entry[2]), _spelled)
        else:  # a key alone is its own text
            value = Value(entry.end(1), entry.end(1), _decoded(entry[1]), _appended)
        nodes.append(Node(_decoded(entry[1]), place, place := entry.end(), value))
    attach_comments(text, nodes, _COMMENT)
    return Tree(text, Node("", 0, len(text), children=nodes))


def _decoded(string: str) -> str:
    return escapes.unescape(string[1:-1], unicode="Uu") if string[0] == '"' else string


def _spelled(text: str) -> str:
    return '"' + escapes.escape(text, '"') + '"'


def _appended(text: str) -> str:
    return f" = {_spelled(text)}"


DIALECT = Dialect(_parse)
