"""Text that was indented for the look of its file, read as the running text that it is."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from domainmt.formats.xml.inline import Code, Content

XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"

_INDENT = re.compile(r"\n[ \t]")
_SPACE = re.compile(r"[ \t\r\n]+")
_UNSPACED = re.compile("[\u3001-\u30ff\u3400-\u9fff\uff01-\uff60]{2}")  # Chinese and Japanese


def running(content: Content, scopes: Iterable[Element], trim: bool = True) -> Content:
    """The content with each break of an indented line as one space, or none at an end if `trim`.

    `scopes` are the elements around it, innermost first, which may say that space is preserved.
    Where no line is indented, the breaks are the author's, as in a message of several lines.
    """
    if not any(isinstance(item, str) and _INDENT.search(item) for item in content):
        return content
    if next(filter(None, (scope.get(XML_SPACE) for scope in scopes)), None) == "preserve":
        return content
    items: list[str | Code] = []
    for item in content:  # a tracked change leaves texts side by side
        if isinstance(item, str) and items and isinstance(items[-1], str):
            items[-1] += item
        else:
            items.append(item)
    if trim and isinstance(first := items[0], str) and first.lstrip(" \t").startswith("\n"):
        items[0] = first.lstrip(" \t\r\n")
    if trim and isinstance(last := items[-1], str) and last.rstrip(" \t").endswith("\n"):
        items[-1] = last.rstrip(" \t\r\n")
    return [_SPACE.sub(_folded, item) if isinstance(item, str) else item for item in items if item]


def _folded(space: re.Match[str]) -> str:
    if "\n" not in space[0]:
        return space[0]
    text, (start, end) = space.string, space.span()
    around = text[start - 1 : start] + text[end : end + 1]
    return "" if _UNSPACED.fullmatch(around) else " "
