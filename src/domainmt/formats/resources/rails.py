"""Texts in YAML: under their language as in Rails, or with none as in Symfony."""

import re
from functools import partial

import yaml

from domainmt.errors import InputError
from domainmt.formats.base import Unsuited
from domainmt.formats.limits import check_nesting
from domainmt.formats.resources.nested import find_plurals, unwrapped
from domainmt.formats.resources.tree import (
    Dialect,
    Edit,
    Node,
    Tree,
    Value,
    attach_comments,
    line_at,
)
from domainmt.storage import json_line

_MAX_MERGED = 100_000
_COMMENT = re.compile(r"#.*")
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")  # an anchor and a tag
_PLAIN = re.compile(
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)(?!.*(?:: | #))[^\W\d_].*(?<![: ])"
)
_KEY = re.compile(r"""["']?[\w-]+["']?""")
_RESOLVER = yaml.resolver.Resolver()


def _parse(text: str) -> Tree:
    """From the parser's events, in which an alias is never expanded."""
    events = yaml.parse(text, yaml.CSafeLoader)
    anchors: dict[str | None, Node] = {}
    copied = 0

    def entry(key: str, start: int, event: yaml.Event, depth: int, in_flow: bool) -> Node:
        nonlocal copied
        check_nesting(depth, "", event.start_mark.line + 1)
        node = Node(key, start, start + len(text[start : event.end_mark.index].rstrip()))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                cause = f"the YAML cannot be read: no anchor is named {event.anchor}"
                raise InputError(cause, "Define it.", line=event.start_mark.line + 1)
            return node
        anchors[event.anchor] = node
        if isinstance(event, yaml.ScalarEvent):
            node.is_empty = not event.style and event.value in ("", "~", "null")
            node.value = _value(text, event, node.end, in_flow)
            return node
        is_flow, merged = bool(event.flow_style), set()
        node.is_whole, node.separator = isinstance(event, yaml.SequenceStartEvent), "," * is_flow
        while not isinstance(first := next(events), yaml.CollectionEndEvent):
            if not (node.is_whole or isinstance(first, yaml.ScalarEvent)):
                raise Unsuited("one of its keys is not text", line=first.start_mark.line + 1)
            name, inner = (
                (str(len(node.children)), first) if node.is_whole else (first.value, next(events))
            )
            node.children.append(entry(name, first.start_mark.index, inner, depth + 1, is_flow))
            if name == "<<" and isinstance(inner, yaml.AliasEvent):
                merge, merge.is_fixed = node.children[-1], True
                merged |= {(each.key, merge) for each in anchors[inner.anchor].children}
                copied += len(anchors[inner.anchor].children)
                if copied > _MAX_MERGED:
                    raise InputError(f"its merges copy more than the limit of {_MAX_MERGED:,} keys")
        attach_comments(text, node.children, _COMMENT, start)
        node.is_empty = not node.children
        node.end = first.end_mark.index if is_flow else node.children[-1].outer[1]
        # The keys that it has by a merge are not missing.
        own = {child.key for child in node.children}
        node.children += [Node(k, *at.outer, is_fixed=True) for k, at in merged if k not in own]
        return node

    try:
        starts = (event for event in events if isinstance(event, yaml.NodeEvent))
        first = next(starts, None)
        root = entry("", 0, first, 0, False) if first else Node("", 0, 0)
        if root.is_whole or root.value or next(starts, None):
            raise Unsuited("it is not one mapping with texts by key")
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        line = mark.line + 1 if mark else line_at(text, getattr(error, "position", 0))
        cause = f"the YAML cannot be read: {problem or 'a character is not allowed'}"
        raise InputError(cause, "Mend it there.", line=line) from None
    root, languages = unwrapped(root)
    find_plurals(root, partial(_rename, text))
    return Tree(text, root, languages, is_evident=bool(languages))


def _value(text: str, event: yaml.ScalarEvent, end: int, in_flow: bool) -> Value | None:
    """None for a number, a truth value, a Ruby symbol and the like."""
    if event.tag not in (None, "!", _RESOLVER.DEFAULT_SCALAR_TAG):
        return None
    if not (event.style or event.tag):
        kind = _RESOLVER.resolve(yaml.ScalarNode, event.value, (True, False))
        if kind != _RESOLVER.DEFAULT_SCALAR_TAG or event.value.startswith(":"):
            return None
    start = next(_PROPERTIES.finditer(text, event.start_mark.index)).end()
    indent = re.search(r"\n *(?=\S)", text[start:end]) if event.style in ("|", ">") else None
    style = indent[0] if indent else event.style or '"' * in_flow
    return Value(start, end, event.value, partial(_spelled, style))


def _spelled(style: str, text: str) -> str:
    """In the source's style if that can hold it. A block's style is its line break and indent."""
    is_simple = re.sub(
        "[\u00a0\u202f]", "", text.replace("\n", "" if style[1:] else "\0")
    ).isprintable()
    if is_simple and style[1:] and re.fullmatch(r"(?s)\S(?:.*\S)?\n?", text):
        lines = re.sub(r"\n(?=.)", style, "\n" + text.rstrip("\n"))
        return ("|" if text.endswith("\n") else "|-") + lines
    if is_simple and style == "'":
        return "'" + text.replace("'", "''") + "'"
    return text if is_simple and not style and _PLAIN.fullmatch(text) else json_line(text)


def _rename(text: str, node: Node, key: str) -> Edit:
    return Edit(*next(_KEY.finditer(text, node.start)).span(), _spelled("", key))


def _localise(tree: Tree, src: str, tgt: str) -> str:
    return tree.edited([_rename(tree.text, tree.root, tgt)] if tree.languages else [])


DIALECT = Dialect(_parse, _localise, is_often_unnamed=False)
