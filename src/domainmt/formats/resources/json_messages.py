"""Texts in JSON: nested or flat, i18next's, Flutter's ARB, and those of browser extensions."""

import json
import re
from dataclasses import replace
from functools import partial

from domainmt.formats.base import Unsuited
from domainmt.formats.po.plurals import counts_by_form, plural_forms, singular_form
from domainmt.formats.resources.json_tree import members, parse_json, rename, set_aside
from domainmt.formats.resources.nested import find_plurals, unwrapped
from domainmt.formats.resources.tree import SETTING, Dialect, Edit, Form, Node, Tree, indent_at
from domainmt.text.icu import CATEGORIES
from domainmt.text.languages import language_of

_NOTE = re.compile(r"@[\w@.-]+|\$schema|//.*|_+(?:.*\.)?comment\w*|smartling")
_SUFFIX = re.compile(rf"(.+?(_ordinal)?)_({'|'.join(CATEGORIES)})")
_VERSION = re.compile(r"\d+\.\d+[\w.+-]*")
# In some layouts an entry is an object, with its text in one field and notes in the others.
_TEXT_FIELDS = {"message", "defaultMessage", "string"}
_NOTE_FIELDS = {"description", "placeholders", "context", "developer_comment", "character_limit"}


def _parse(text: str) -> Tree:
    root, languages = unwrapped(parse_json(text))
    top = members(root)
    for name in ("version" if "name" in top else "openapi", "swagger"):
        if name in top and (value := top[name].value) and _VERSION.fullmatch(value.text):
            raise Unsuited(f"it describes a package or a service ({name} {value.text})")
    if (stated := _locale(root)) and stated.value:
        languages, stated.value = (stated.value.text,), None
    for _, node in root.walk():
        for child in node.children:
            if _NOTE.fullmatch(child.key) or SETTING.search(child.key):
                child.is_fixed = child.key.startswith("@")
                set_aside(child)
        _find_suffixes(text, node)
    entries = [members(node) for node in root.children if node.value or node.children]
    if all(
        len(each.keys() & _TEXT_FIELDS) == len(each.keys() - _NOTE_FIELDS) == 1 for each in entries
    ):
        for node in root.children:
            node.is_whole = True
            for note in (each for each in node.children if each.key in _NOTE_FIELDS):
                set_aside(note)
    find_plurals(root, partial(rename, text))
    return Tree(text, root, languages, is_evident=bool(languages) or "@metadata" in top)


def _locale(root: Node) -> Node | None:
    """Where ARB and Angular name the language."""
    top = members(root)
    node = top.get("@@locale", top.get("locale") if "translations" in top else None)
    return node if node and node.value and language_of(node.value.text) else None


def _find_suffixes(text: str, parent: Node) -> None:
    """i18next's plurals. `reason_other` alone is none."""
    entries = members(parent)
    for node in parent.children:
        if (match := _SUFFIX.fullmatch(node.key)) and node.value:
            stem, other = match[1], entries.get(f"{match[1]}_other")
            if (
                other
                and other.value
                and (f"{stem}_one" in entries or "{{count" in other.value.text)
            ):
                renamed = partial(_with_suffix, text, node, stem)
                node.form = Form(match[3], renamed, stem, is_ordinal=bool(match[2]))


def _with_suffix(text: str, node: Node, stem: str, suffix: object) -> Edit:
    return rename(text, node, f"{stem}_{suffix}")


def _localise(tree: Tree, src: str, tgt: str) -> str:
    edits = list(_numbered_plurals(tree, tgt))
    if tree.root.key:
        edits.append(rename(tree.text, tree.root, tgt))
    elif tree.languages and (node := _locale(parse_json(tree.text))) and node.value:
        tag = tgt.replace("-", "_") if node.key == "@@locale" else tgt
        edits.append(Edit(node.value.start, node.value.end, json.dumps(tag)))
    return tree.edited(edits)


def _numbered_plurals(tree: Tree, language: str) -> list[Edit]:
    """Until version 21, i18next had `a` and `a_plural` for two forms, and else `a_0`, `a_1`."""
    rule, edits = plural_forms(language) or "", []
    forms = range(len(counts_by_form(rule)))
    for _, parent in tree.root.walk() if len(forms) not in (0, 2) else ():
        entries = members(parent)
        for key, plural in entries.items():
            singular = entries.get(key.removesuffix("_plural"), plural)
            if singular is not plural and singular.value and plural.value:
                has_count = "count" in singular.value.text
                nodes = [
                    singular if has_count and n == singular_form(rule) else plural for n in forms
                ]
                copies = [
                    tree.edited(
                        [_with_suffix(tree.text, node, singular.key, n)], node.start, node.end
                    )
                    for n, node in enumerate(nodes)
                ]
                gap = f",\n{indent_at(tree.text, plural.start) or ''}"
                edits.append(Edit(plural.start, plural.end, gap.join(copies)))
    return edits


DIALECT = Dialect(_parse, _localise)
ARB = Dialect(lambda text: replace(_parse(text), is_evident=True), _localise)
