"""Fluent's messages. A selector is a placeholder in its sentence, with its variants apart."""

import re
from collections import Counter
from functools import partial

from fluent.syntax import FluentParser, ast
from fluent.syntax.serializer import serialize_placeable

from domainmt.errors import InputError
from domainmt.formats.base import Unsuited
from domainmt.formats.resources import escapes
from domainmt.formats.resources.tree import SETTING, Dialect, Edit, Form, Node, Tree, Value, line_at
from domainmt.text.icu import CATEGORIES

_FREEMARKER = re.compile(r"<[#@]\w|<#--|\[#\w|\$\{\w")
_SETTINGS = ("key", "accesskey", "style", "modifiers", "href", "src", "lang", "dir")
_SPECIAL = re.compile(r"[{}]|\A +| +\Z|(?<=\n) *[\[*.]")


def _parse(text: str) -> Tree:
    nodes: list[Node] = []
    for entry in FluentParser().parse(text).body:
        if isinstance(entry, ast.Junk):
            if _FREEMARKER.search(text) and not nodes:
                raise Unsuited("it is a FreeMarker template, and not Fluent")
            cause = f"an entry cannot be read ({entry.annotations[0].message})"
            raise InputError(cause, "Mend it there.", line=line_at(text, _span(entry)[0]))
        if isinstance(entry, ast.Message | ast.Term):
            start = _span(entry.id)[0] - isinstance(entry, ast.Term)
            node = Node(text[start : _span(entry.id)[1]], start, _span(entry)[1], is_message=True)
            node.above = start - _span(entry)[0]
            node.children = _parts(text, entry) if isinstance(entry, ast.Message) else []
            nodes.append(node)  # a term is a name, which each language declines in its own way
    return Tree(text, Node("", 0, len(text), children=nodes))


def _span(node: ast.SyntaxNode) -> tuple[int, int]:
    return (node.span.start, node.span.end) if node.span else (0, 0)


def _parts(text: str, message: ast.Message) -> list[Node]:
    nodes = []
    if message.value:
        start = text.index("=", _span(message.id)[1]) + 1
        nodes.append(_pattern(text, "", start, start, message.value, "    "))
    for attribute in message.attributes:
        name, inside = attribute.id.name, text.index("=", _span(attribute.id)[1]) + 1
        node = _pattern(text, name, _span(attribute)[0], inside, attribute.value, " " * 8)
        is_setting = name in _SETTINGS or SETTING.search(name)
        nodes.append(Node(name, node.start, node.end) if is_setting else node)
    return nodes


def _pattern(
    text: str, key: str, start: int, inside: int, pattern: ast.Pattern, indent: str
) -> Node:
    node = Node(key, start, _span(pattern)[1], is_whole=True)
    parts, codes, names = [], [], Counter[str]()
    for element in pattern.elements:
        if isinstance(element, ast.TextElement):
            parts.append(element.value)
            continue
        select = element.expression
        if isinstance(select, ast.SelectExpression):
            selector = text[slice(*_span(select.selector))]
            name = next(
                iter(re.findall(r"\$([\w-]+)", selector) or re.findall(r"\w+", selector)), ""
            )
            names[name] += 1
            name += str(names[name]) * (names[name] > 1)
            variants = _variants(text, select, "ordinal" in selector, f"{indent}    ")
            node.children.append(Node(name, *_span(element), children=variants))
            token = f"{{ {name}-variant }}"
        else:  # a brace in a literal would upset the translator's count of them
            token = "{" + re.sub(r"[{}\n]", "", serialize_placeable(element)[1:-1]) + "}"
        parts.append(token)
        codes.append((token, text[slice(*_span(element))]))
    node.value = Value(inside, node.end, "".join(parts), partial(_spelled, codes, indent))
    return node


def _variants(text: str, select: ast.SelectExpression, is_ordinal: bool, indent: str) -> list[Node]:
    nodes = []
    for variant in select.variants:
        start, end = _span(variant.key)
        inside, first = text.index("]", end) + 1, _span(variant)[0]
        nodes.append(_pattern(text, text[start:end], first, inside, variant.value, f"{indent}    "))
    # With only *[other], a selector may be of a platform or a gender too.
    is_plural = all(node.key in CATEGORIES or node.key[-1].isdigit() for node in nodes)
    default = next(node for node in nodes if text[node.start] == "*")
    for node in nodes if is_plural and default.key == "other" else ():
        if node.key in CATEGORIES:
            node.form = Form(node.key, partial(_renamed, node), is_ordinal=is_ordinal)
    return nodes


def _renamed(variant: Node, key: str) -> Edit:
    return Edit(variant.start, variant.value.start if variant.value else variant.end, f"[{key}]")


def _spelled(codes: list[tuple[str, str]], indent: str, text: str) -> str:
    def spell(text: str) -> str:
        text = _SPECIAL.sub(lambda it: f'{{ "{it[0]}" }}', text.strip("\n")) or '{ "" }'
        return re.sub(r"\n(?=.)", f"\n{indent}", text)

    # A match from a memory may have placeables that the source lacks.
    known = [(it, it) for it in re.findall(r"\{ [$-]?[A-Za-z][\w-]* \}", text)]
    markup = escapes.with_codes(text, [*codes, *known], spell)
    return (f"\n{indent}" if "\n" in markup and markup[0] not in "[*." else " ") + markup


DIALECT = Dialect(_parse)
