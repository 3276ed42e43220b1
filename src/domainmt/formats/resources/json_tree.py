"""A JSON file's members with their places in its text."""

import json
import re
from functools import partial

from domainmt.errors import InputError
from domainmt.formats.base import Unsuited
from domainmt.formats.limits import check_nesting
from domainmt.formats.resources.escapes import joined
from domainmt.formats.resources.tree import Edit, Node, Value

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]]|[^\s,:{}\[\]"]++')
_ESCAPED = re.compile(r"\\u(?!00[0-7]|00a0|20[02])", re.IGNORECASE)


def parse_json(text: str) -> Node:
    """The library judges the text, and its tokens then give the places."""
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        cause = f"it is not JSON ({error.msg.removesuffix(' at')})"
        if error.msg == "Extra data":
            raise Unsuited(cause, "If each line has an object, name it .jsonl.") from None
        raise InputError(cause, "Mend it there.", line=error.lineno) from None
    if not text.lstrip().startswith("{"):
        remedy = "If it is a table, write one object on each line, and name it .jsonl."
        raise Unsuited("it is not an object with texts by key", remedy)
    spell = partial(json.dumps, ensure_ascii=text.isascii() and bool(_ESCAPED.search(text)))
    tokens = _TOKEN.finditer(text)

    def member(key: str, start: int, token: re.Match[str], depth: int) -> Node:
        check_nesting(depth, "")
        node = Node(key, start, token.end(), separator=",", is_whole=token[0] == "[")
        if token[0] in "{[":
            while (inner := next(tokens))[0] not in "}]":
                name = str(len(node.children)) if node.is_whole else _string(inner[0])
                first = inner if node.is_whole else next(tokens)
                node.children.append(member(name, inner.start(), first, depth + 1))
            node.end = inner.end()
        elif token[0][0] == '"':
            node.value = Value(*token.span(), _string(token[0]), spell)
        node.is_empty = token[0] in ("{", "[", "null") and not node.children
        return node

    top = next(tokens)
    return member("", top.start(), top, 0)


def _string(token: str) -> str:
    return joined(json.loads(token)) if "\\" in token else token[1:-1]


def rename(text: str, node: Node, key: str) -> Edit:
    name = next(_TOKEN.finditer(text, node.start))
    return Edit(*name.span(), json.dumps(key, ensure_ascii=False))


def members(node: Node) -> dict[str, Node]:
    return {child.key: child for child in node.children}


def set_aside(node: Node) -> None:
    """It holds nothing to translate."""
    node.value, node.children = None, []
