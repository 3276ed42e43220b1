"""The strings of .NET's resource files."""

import re
from functools import partial

from domainmt.formats.resources import escapes
from domainmt.formats.resources.tree import SETTING, Dialect, Node, Tree, Value, attach_comments
from domainmt.formats.resources.xml_tree import COMMENT, Element, escape, parse_xml
from domainmt.formats.xml.stream import DECLARATION

# Microsoft's convention for a comment: {Locked} holds the whole value, {Locked="Word"} a part.
_LOCKED = re.compile(r"\{Locked(=[^{}]*)?\}|@Invariant\b")
_PROPERTY = re.compile(r"^>>|\.(?:Mask|CustomFormat|DefaultExt|NavigateUri)$")


def _parse(text: str) -> Tree:
    root = parse_xml(text, "root", "a .NET resource file")
    nodes = [_entry(text, element) for element in root.children()]
    attach_comments(text, nodes, COMMENT, root.inside)
    return Tree(text, Node("", root.start, root.end, children=nodes))


def _entry(text: str, element: Element) -> Node:
    get, holder = element.attributes.get, next(iter(element.children("value")), element)
    name = get("name", "")
    locks = _LOCKED.findall(element.text_of("comment"))
    is_string = get("type", "System.String").split(",")[0] == "System.String" and not get(
        "mimetype"
    )
    if element.tag != "data":
        return Node(f"{element.tag} {name}", element.start, element.end, is_fixed=True)
    if not is_string or "" in locks or holder.children() or _PROPERTY.search(name):
        return Node(name, element.start, element.end, is_fixed=True)
    if SETTING.search(name):
        return Node(name, element.start, element.end)
    plain, codes = holder.text, []
    if words := [word for lock in locks for word in re.findall(r'"([^"{}]+)"', lock)]:
        # As placeholders. A part of a placeholder, such as the 0 of {0}, is safe already.
        pattern = rf"\{{[^{{}}]*\}}|({'|'.join(map(re.escape, sorted(words, key=len)[::-1]))})"
        codes = [(f"{{{word}}}", escape(word)) for word in re.findall(pattern, plain) if word]
        plain = re.sub(pattern, lambda match: f"{{{match[1]}}}" if match[1] else match[0], plain)
    spell = partial(escapes.with_codes, codes=codes, spell=escape)
    return Node(
        name, element.start, element.end, Value(holder.inside, holder.closing, plain, spell)
    )


DIALECT = Dialect(_parse, declaration=DECLARATION)
