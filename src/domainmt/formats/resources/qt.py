"""Qt Linguist's files. A filled translation is unfinished, until a reviewer says otherwise."""

import re
from functools import cache

from translate.lang.data import qt_plural_tags

from domainmt.errors import InputError
from domainmt.formats.resources.tree import Dialect, Edit, Form, Node, Tree, Value, indent_at
from domainmt.formats.resources.xml_tree import Element, escape, parse_xml
from domainmt.formats.xml.stream import DECLARATION
from domainmt.text.icu import counts_by_category
from domainmt.text.languages import best_match, language_of

_WHAT = "a Qt Linguist file"
_QUOTES = str.maketrans({'"': "&quot;", "'": "&apos;"})  # as lupdate writes them


def _parse(text: str) -> Tree:
    root = parse_xml(text, "TS", _WHAT)
    language, source = (root.attributes.get(name) for name in ("language", "sourcelanguage"))
    top = Node("", root.start, root.end)
    for context in root.children("context"):
        messages = [_message(text, each, language) for each in context.children("message")]
        name = context.text_of("name")
        top.children.append(Node(name, context.start, context.end, None, messages))
        top.children[-1].is_empty = not messages
    return Tree(text, top, (language,) if language else (), source)


def _message(text: str, message: Element, language: str | None) -> Node:
    texts = [_text(each) for each in message.children("source", "comment")]
    key = message.attributes.get("id") or " # ".join(filter(None, texts))
    node = Node(key, message.start, message.end, is_empty=not message.children("translation"))
    for translation in message.children("translation"):
        state = translation.attributes.get("type")
        if state in ("obsolete", "vanished"):
            node.is_fixed = True
            continue
        whole = Node("", translation.start, translation.end, is_whole=True)
        node.children.append(whole)
        categories = _categories(language or "")
        for number, form in enumerate(translation.children("numerusform")):
            whole.children.append(Node(str(number), form.start, form.end, _value(form, state)))
            if number < len(categories):
                whole.children[-1].form = Form(categories[number], None)
        whole.value = None if whole.children else _value(translation, state)
    return node


def _value(element: Element, state: str | None) -> Value:
    return Value(element.inside, element.closing, _text(element), _spelled, state == "unfinished")


def _text(element: Element) -> str:
    if variants := element.children("lengthvariant"):
        return _text(variants[0])
    text = "".join(item if isinstance(item, str) else _byte(item) for item in element.content)
    return "" if element.tag == "translation" and text.isspace() and "\n" in text else text


def _byte(element: Element) -> str:
    code = re.fullmatch(r"x([\da-f]{1,2})|(\d{1,3})", element.attributes.get("value", ""))
    return chr(int(code[1], 16) if code[1] else int(code[2])) if code else element.text


def _spelled(text: str) -> str:
    parts = re.split("([\0-\x08\x0b-\x1f])", text)
    parts[::2] = [escape(part).translate(_QUOTES) for part in parts[::2]]
    parts[1::2] = [f'<byte value="x{ord(part):x}"/>' for part in parts[1::2]]
    return "".join(parts)


def _localise(tree: Tree, src: str, tgt: str) -> str:
    """A file in the source language has its wording of the plurals, and of messages with ids."""
    text, root = tree.text, parse_xml(tree.text, "TS", _WHAT)
    is_source = bool(best_match(src, tree.languages))
    edits = [root.set(text, "language", tgt.replace("-", "_"))]
    for message in (each for part in root.children("context") for each in part.children("message")):
        source = "".join(map(_text, message.children("source")))
        old = next(iter(message.children("translation")), None)
        if old and old.attributes.get("type") in ("obsolete", "vanished"):
            continue
        own = [*map(_text, old.children("numerusform") or [old])] if old and is_source else [""]
        one, other = (_spelled(own[at] or source) for at in (0, -1))
        line = f"\n{indent_at(text, old.start if old else message.start) or ''}"
        if message.attributes.get("numerus") == "yes":
            if not _categories(tgt):
                raise InputError(f"it has plurals, and the forms of '{tgt}' are not known")
            one = one if "%n" in one or "%n" not in other else other
            forms = [one if name == "one" else other for name in _categories(tgt)]
            other = "".join(f"{line}    <numerusform>{it}</numerusform>" for it in forms) + line
        new = f'<translation type="unfinished">{other}</translation>'
        place = (old.start, old.end) if old else (message.closing, message.closing)
        edits.append(Edit(*place, new if old else f"    {new}{line}"))
    return tree.edited(edits)


@cache
def _categories(language: str) -> list[str]:
    """Qt has rules of its own, such as one form for Turkish."""
    usual = [name for name, counts in counts_by_category(language).items() if counts]
    return list(qt_plural_tags.get(language_of(language) or "", usual))


def _declare(tree: Tree, template: Tree) -> str:
    root = parse_xml(tree.text, "TS", _WHAT)
    return tree.edited(
        [] if tree.languages else [root.set(tree.text, "language", *template.languages)]
    )


DIALECT = Dialect(_parse, _localise, _declare, DECLARATION)
