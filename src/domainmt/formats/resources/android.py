"""Android's strings, plurals and arrays of strings."""

import re
from functools import partial

from domainmt.errors import InputError
from domainmt.formats.resources import escapes
from domainmt.formats.resources.escapes import CODE
from domainmt.formats.resources.tree import (
    Dialect,
    Form,
    Node,
    Tree,
    Value,
    attach_comments,
    reads_as_prose,
)
from domainmt.formats.resources.xml_tree import COMMENT, Element, escape, parse_xml
from domainmt.formats.xml.stream import DECLARATION
from domainmt.text.markup import find_markup

_WHAT = "a file of Android strings"
_SPACE = " \t\n\r"
_QUOTING = re.compile(
    rf'(?s)(\\.)|"((?:\\.|[^"\\])*+)"?|(\A[{_SPACE}]+|[{_SPACE}]++\Z)|[{_SPACE}]+'
)
_LOST = re.compile(r"\A | \Z|(?<= ) ")  # spaces that the compiler would drop
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


def _parse(text: str) -> Tree:
    root = parse_xml(text, "resources", _WHAT)
    nodes = [_entry(text, element, _is_marked(root)) for element in root.children()]
    attach_comments(text, nodes, COMMENT, root.inside)
    return Tree(text, Node("", root.start, root.end, children=nodes))


def _is_marked(element: Element) -> bool:
    return "false" in map(element.attributes.get, ("translatable", "translate"))


def _entry(text: str, element: Element, is_marked: bool) -> Node:
    get = element.attributes.get
    kind = get("type", "") if element.tag == "item" else element.tag.removeprefix("string-")
    name = "/".join(filter(None, [kind * (kind != "string"), get("name"), get("product")]))
    node = Node(name, element.start, element.end, is_whole=kind == "array", is_message=True)
    if is_marked or _is_marked(element):
        pass
    elif kind == "string":
        node.value = _value(text, element)
    elif kind in ("plurals", "array"):
        for number, item in enumerate(element.children("item")):
            quantity = item.attributes.get("quantity")
            form = Form(quantity, partial(item.set, text, "quantity")) if quantity else None
            value = None if element.tag == "array" else _value(text, item)  # of any type
            node.children.append(
                Node(quantity or str(number), item.start, item.end, value, [], form)
            )
        attach_comments(text, node.children, COMMENT, element.inside)
        node.is_empty = not node.children
    texts = [each.value.text for _, each in node.walk() if each.value]
    # A list of settings has two arrays: the labels, and the values that the program compares.
    are_codes = name.lower().endswith("values") or not any(map(reads_as_prose, texts))
    node.is_fixed = are_codes if kind == "array" else not texts
    return node


def _value(text: str, element: Element) -> Value | None:
    if element.text.lstrip().startswith(("@", "?")) or _is_marked(element):  # a reference
        return None
    codes: list[tuple[str, str]] = []
    plain = escapes.filled(_decoded(_flat(text, element, codes)), [token for token, _ in codes])
    is_cdata = not codes and text[element.inside : element.closing].lstrip().startswith("<![CDATA[")
    return Value(element.inside, element.closing, plain, partial(_spelled, codes, is_cdata))


def _flat(text: str, element: Element, codes: list[tuple[str, str]]) -> str:
    parts = []
    for item in element.content:
        if isinstance(item, str):
            parts.append(item)
        elif item.tag.endswith(":g") or not item.content:  # xliff:g is not to be translated
            markup = text[item.start : item.end]
            codes.append((_placeholder(_decoded(item.text)) if item.content else markup, markup))
            parts.append(CODE)
        else:
            codes.append((text[item.start : item.inside],) * 2)
            parts += [CODE, _flat(text, item, codes), CODE]
            codes.append((text[item.closing : item.end],) * 2)
    return "".join(parts)


def _placeholder(text: str) -> str:
    is_one = [span.text for span in find_markup(text)] == [text]
    return text if is_one else "{" + re.sub(r"[{}\n]", "", text) + "}"


def _decoded(text: str) -> str:
    """Outside double quotes, a run of space is one, and none at the ends."""

    def unquoted(match: re.Match[str]) -> str:
        return match[1] or match[2] or ("" if match[3] or match[0][0] == '"' else " ")

    return escapes.unescape(_QUOTING.sub(unquoted, text))


def _encoded(text: str) -> str:
    text = _LOST.sub(r"\\u0020", escapes.escape(text.replace("\r", ""), "'\""))
    return f"\\{text}" if text.startswith(("@", "?")) else text


def _spelled(codes: list[tuple[str, str]], is_cdata: bool, text: str) -> str:
    if is_cdata and "]]>" not in text:
        return f"<![CDATA[{_encoded(text)}]]>"
    markup = escapes.with_codes(text, codes, lambda text: escape(_encoded(text)))
    try:
        parse_xml(f"<a>{''.join(_TAG.findall(markup))}</a>", "a", _WHAT)
    except InputError:  # a match from a memory may have other tags
        return _spelled(codes, False, _TAG.sub("", text))
    return markup


def _localise(tree: Tree, src: str, tgt: str) -> str:
    root = parse_xml(tree.text, "resources", _WHAT)
    stated = "tools:locale" in root.attributes
    return tree.edited([root.set(tree.text, "tools:locale", tgt)] if stated else [])


def _declare(tree: Tree, template: Tree) -> str:
    ours, theirs = (parse_xml(each.text, "resources", _WHAT) for each in (tree, template))
    return tree.edited(
        ours.set(tree.text, name, escape(value))
        for name, value in theirs.attributes.items()
        if name.startswith("xmlns:") and name not in ours.attributes
        if re.search(rf"[<\s]{re.escape(name[6:])}:\w", tree.text)
    )


DIALECT = Dialect(_parse, _localise, _declare, DECLARATION)
